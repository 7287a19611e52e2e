#include "iceberg/io/reading/planned_input.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"
#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

// Fetching this much for nothing takes less time than another request.
constexpr int64_t kLongestGap = int64_t{256} << 10;
constexpr int64_t kShortestUnplanned = int64_t{64} << 10;
constexpr int64_t kMostBytesAtOnce = int64_t{4} << 20;
constexpr size_t kMostPartsAhead = 16;
constexpr int64_t kMostPlannedAhead = int64_t{32} << 20;

}  // namespace

std::vector<ByteRange> PlanRequests(std::vector<ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> joined;
  for (const ByteRange& range : ranges) {
    if (joined.empty() || range.offset - joined.back().end() > kLongestGap) {
      joined.push_back(range);
    } else {
      joined.back().length = std::max(joined.back().length, range.end() - joined.back().offset);
    }
  }
  std::vector<ByteRange> requests;
  for (const ByteRange& range : joined) {
    for (int64_t offset = range.offset; offset < range.end(); offset += kRequestSize) {
      requests.push_back({offset, std::min(kRequestSize, range.end() - offset)});
    }
  }
  return requests;
}

struct PlannedInput::Fetch {
  ByteRange range;
  std::string bytes;
  std::optional<Job> job;  // goes first, since it writes to `bytes`
};

PlannedInput::PlannedInput(std::shared_ptr<InputFile> file, Workers fetchers)
    : file_(std::move(file)), fetchers_(std::move(fetchers)) {}

PlannedInput::~PlannedInput() = default;

void PlannedInput::AddPart(std::vector<ByteRange> ranges) {
  std::erase_if(ranges, [&](const ByteRange& range) {
    return range.offset < 0 || range.length <= 0 || range.length > size() - range.offset;
  });
  const std::vector<ByteRange> requests = PlanRequests(std::move(ranges));
  for (size_t i = 0; i < requests.size(); ++i) places_[requests[i].offset] = {parts_.size(), i};
  parts_.push_back({requests});
  for (const ByteRange& range : requests) planned_bytes_ += range.length;
  if (planned_bytes_ <= kMostBytesAtOnce) Start(parts_.back());
}

void PlannedInput::Release(size_t part) {
  std::vector<std::shared_ptr<Fetch>> fetches;  // waits for them after the lock is gone
  const std::scoped_lock lock(mutex_);
  parts_.at(part).is_released = true;
  fetches.swap(parts_[part].fetches);
}

std::shared_ptr<PlannedInput::Fetch> PlannedInput::NewFetch(ByteRange range,
                                                            const Workers& workers) const {
  auto fetch = std::make_shared<Fetch>(range);
  fetch->job.emplace(workers, [this, range, &bytes = fetch->bytes] {
    bytes = file_->Read(range.offset, range.length);
  });
  return fetch;
}

void PlannedInput::Start(Part& part) const {
  if (part.is_released || !part.fetches.empty()) return;
  for (const ByteRange& range : part.requests) part.fetches.push_back(NewFetch(range, fetchers_));
}

void PlannedInput::NoteRead(size_t part) const {
  if (std::exchange(parts_[part].was_read, true)) return;
  Start(parts_[part]);
  if (part == 0 || !parts_[part - 1].was_read) return;
  int64_t bytes = 0;
  for (size_t next = part + 1; next < parts_.size() && next <= part + kMostPartsAhead; ++next) {
    for (const ByteRange& range : parts_[next].requests) bytes += range.length;
    if (bytes > kMostPlannedAhead) return;
    Start(parts_[next]);
  }
}

// One that holds at least the first byte.
std::shared_ptr<PlannedInput::Fetch> PlannedInput::FetchFor(ByteRange wanted) const {
  const auto holds = [&](const ByteRange& range) {
    return range.offset <= wanted.offset && wanted.offset < range.end();
  };
  const std::scoped_lock lock(mutex_);
  if (const auto after = places_.upper_bound(wanted.offset); after != places_.begin()) {
    const auto [part, index] = std::prev(after)->second;
    if (holds(parts_[part].requests[index]) && !parts_[part].is_released) {
      NoteRead(part);
      return parts_[part].fetches.at(index);
    }
  }
  if (!unplanned_ || !holds(unplanned_->range)) {
    const int64_t length = std::max(wanted.length, kShortestUnplanned);
    unplanned_ = NewFetch({wanted.offset, std::min(length, size() - wanted.offset)}, {});
  }
  return unplanned_;
}

void PlannedInput::ReadAt(int64_t offset, std::span<char> out) const {
  if (offset < 0 || std::ssize(out) > size() - offset) throw Corrupt("it is cut short");
  while (!out.empty()) {
    const std::shared_ptr<Fetch> fetch = FetchFor({offset, std::ssize(out)});
    fetch->job->Wait();
    const size_t count = fetch->bytes.copy(out.data(), out.size(), offset - fetch->range.offset);
    out = out.subspan(count);
    offset += static_cast<int64_t>(count);
  }
}

}  // namespace bergy
