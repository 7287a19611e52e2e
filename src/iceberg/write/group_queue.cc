#include "iceberg/write/group_queue.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

// How much is encoded on trial, to size the first group.
constexpr int64_t kSampleBytes = 2 << 20;

// A group that came out too large may be so in just one place. Splitting it a few ways at a time
// finds that place without shredding the rest.
constexpr int64_t kMostPieces = 4;

// A job has at least so much to do, if the group has that much.
constexpr int64_t kLeastJobBytes = 256 << 10;
constexpr int64_t kMostJobs = 32;

// One large group keeps a thread busy, or else many small ones.
constexpr int64_t kMostWeight = 16;
int64_t WeightOf(int64_t bytes) {
  return std::clamp<int64_t>(bytes / kLeastJobBytes, 1, kMostWeight);
}

}  // namespace

GroupQueue::GroupQueue(const TableMetadata& metadata, GroupEncoder& encoder, PendingFiles& files,
                       const WriteOptions& options, SizePlan sizes)
    : encoder_(encoder),
      options_(options),
      sizes_(sizes),
      sort_key_(options.sorted ? LeadingSortKey(metadata) : std::nullopt),
      copiers_(ReadersOf(files.io(), metadata.location, options.workers)),
      files_(metadata, encoder, files, options, sizes) {}

void GroupQueue::Add(const Partition& partition, std::shared_ptr<arrow::RecordBatch> rows) {
  if (partition != filling_.partition) {
    EndGroup();
    filling_.partition = partition;
  }
  filling_.rows.Append(std::move(rows));
  CutFullGroups();
}

void GroupQueue::Copy(const Partition& partition, StoredGroup stored, Rows others) {
  EndGroup();
  Submit({.rows = std::move(others), .partition = partition, .stored = std::move(stored)});
}

void GroupQueue::EndGroup() {
  while (filling_.rows.count() > 0) Submit(Cut(filling_, filling_.rows.count()));
}

void GroupQueue::EndFile(const Partition& partition) {
  EndGroup();
  const auto newest_first = queue_ | std::views::reverse;
  const auto last = std::ranges::find(newest_first, partition, &Group::partition);
  if (last == newest_first.end()) return files_.Close(partition);
  last->is_last_of_file = true;
}

std::vector<ContentFile> GroupQueue::Finish() {
  EndGroup();
  while (!queue_.empty()) RetireOldest();
  return files_.Finish();
}

// The bytes of rows that should encode to a group of the planned size.
int64_t GroupQueue::Capacity() const {
  const double wanted = static_cast<double>(sizes_.group) / ratio_.value_or(1);
  return static_cast<int64_t>(std::min(wanted, static_cast<double>(sizes_.most_unencoded)));
}

// Always leaves a row, whose key tells whether a cut is within a run.
void GroupQueue::CutFullGroups() {
  const Rows& rows = filling_.rows;
  while (rows.count() > kMostRowsInGroup || (rows.count() > 1 && rows.bytes() > Capacity())) {
    if (!ratio_ && rows.bytes() > sizes_.group) {
      const int64_t count = rows.CountWithin(std::min(sizes_.group, kSampleBytes));
      const Rows sample = Rows(rows).TakeFront(std::max<int64_t>(count, 1));
      encoder_.Prepare(rows);
      SetRatio(sample, encoder_.Encode(sample));
      continue;
    }
    Submit(Cut(filling_, std::clamp<int64_t>(rows.CountWithin(Capacity()), 1, kUsualRowsInGroup)));
  }
}

// Takes a group of at most `count` rows from the front of `rest`.
GroupQueue::Group GroupQueue::Cut(Group& rest, int64_t count) const {
  const int64_t all = rest.rows.count();
  bool ends_in_run = count == all && rest.ends.ends_in_run;
  if (sort_key_ && (rest.ends.starts_in_run || count < all)) {
    const Run run = RunAround(rest.rows, *sort_key_, rest.ends.starts_in_run ? 0 : count);
    count = run.first > 0 ? run.first : std::min(count, run.end);
    ends_in_run = count == all ? rest.ends.ends_in_run : run.first < count && count < run.end;
  }
  return {.rows = rest.rows.TakeFront(count),
          .partition = rest.partition,
          .ends = {std::exchange(rest.ends.starts_in_run, ends_in_run), ends_in_run},
          .is_last_of_file = count == all && rest.is_last_of_file};
}

void GroupQueue::Submit(Group group) {
  const auto threads = static_cast<int64_t>((group.stored ? copiers_ : options_.workers).count);
  encoder_.Prepare(group.rows);
  Start(std::move(group), queue_.end());
  // A group's encoding is taken to be as large as its rows.
  while (!queue_.empty() && (queued_weight_ > kMostWeight * (threads - 1) ||
                             2 * queued_bytes_ + sizes_.most_unencoded > options_.memory_bytes)) {
    RetireOldest();
  }
}

void GroupQueue::Start(Group waiting, std::list<Group>::iterator before) {
  Group& group = *queue_.insert(before, std::move(waiting));
  queued_bytes_ += group.bytes();
  queued_weight_ += WeightOf(group.bytes());
  group.encoded.rows = group.stored ? group.stored->rows : group.rows.count();
  group.encoded.pieces.resize(encoder_.pieces());
  std::vector<size_t> encoded;
  std::vector<size_t> copied;
  for (size_t i = 0; i < encoder_.pieces(); ++i)
    (group.stored && group.stored->columns[i].can_be_copied ? copied : encoded).push_back(i);

  const auto share_out = [&group](const std::vector<size_t>& pieces, int64_t bytes,
                                  const Workers& workers, const auto& make) {
    const size_t count =
        std::min<size_t>(std::clamp<int64_t>(bytes / kLeastJobBytes, 1, kMostJobs), pieces.size());
    for (size_t job = 0; job < count; ++job) {
      std::vector<size_t> share(&pieces[job * pieces.size() / count],
                                pieces.data() + ((job + 1) * pieces.size() / count));
      group.jobs.emplace_back(workers, [&group, make, share = std::move(share)] {
        for (const size_t i : share) group.encoded.pieces[i] = make(i);
      });
    }
  };
  share_out(encoded, group.rows.bytes(), options_.workers,
            [this, &group](size_t i) { return encoder_.EncodePiece(group.rows, i); });
  if (group.stored) share_out(copied, group.stored->size, copiers_, group.stored->copy);
}

void GroupQueue::RetireOldest() {
  std::list<Job>& oldest = queue_.front().jobs;
  for (Job& job : queue_ | std::views::transform(&Group::jobs) | std::views::join) {
    if (std::ranges::all_of(oldest, &Job::done)) break;
    job.RunIfIdle();
  }
  for (Job& job : oldest) job.Wait();
  oldest.clear();
  Group group = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= group.bytes();
  queued_weight_ -= WeightOf(group.bytes());

  if (!group.stored) {
    // A small group, such as the last of a partition, says little about how a full one compresses.
    if (group.encoded.size() > sizes_.group / 2 || group.rows.bytes() > Capacity() / 2 ||
        group.rows.count() > kUsualRowsInGroup / 2) {
      SetRatio(group.rows, group.encoded);
    }
    if (group.encoded.size() > sizes_.largest_group && group.rows.count() > 1)
      return Split(std::move(group));
  }
  files_.Append(group.partition, group.rows, std::move(group.encoded), group.ends);
  if (group.is_last_of_file) files_.Close(group.partition);
}

void GroupQueue::SetRatio(const Rows& rows, const EncodedGroup& encoded) {
  ratio_ = static_cast<double>(encoded.size()) / static_cast<double>(rows.bytes());
}

void GroupQueue::Split(Group group) {
  int64_t pieces = std::min(group.encoded.size() / sizes_.group + 1, kMostPieces);
  group.encoded = {};
  const auto before = queue_.begin();
  for (const Rows& rows = group.rows; rows.count() > 0; pieces = std::max<int64_t>(pieces - 1, 1))
    Start(Cut(group, std::max<int64_t>(rows.CountWithin(rows.bytes() / pieces), 1)), before);
}

}  // namespace bergy
