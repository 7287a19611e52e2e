#include "iceberg/commit/turn.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/pause.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// A turn is an empty file, named OWNER.END, that its owner replaces well before that time.
constexpr int64_t kLeaseMs = 10'000;

thread_local int turns_held = 0;

// A process that forks passes its thread's variables on.
std::string TurnOwner() {
  thread_local const std::string thread = RandomUuid();
  return fmt::format("{}-{}-", thread, getpid());
}

// Every engine's orphan removal passes over a name that starts with a dot.
std::string TurnFolder(const TableMetadata& table) {
  return JoinPath(MetadataFolder(table), ".turns");
}

// A look costs a request on an object store, which only a table with a busy writer is worth.
bool MayHaveTurns(const TableState& table) {
  constexpr int64_t kBusyCommits = 8;
  constexpr int64_t kBusySpanMs = 600'000;
  if (turns_held > 0 || table.metadata->is_blank()) return false;
  if (table.io->Fetchers(table.metadata->location).count == 1) return true;
  return std::ranges::count_if(table.metadata->snapshots,
                               [since = NowMillis() - kBusySpanMs](const Snapshot& each) {
                                 return each.timestamp_ms >= since;
                               }) >= kBusyCommits;
}

std::vector<std::string> TurnMarkers(FileIO& io, const std::string& folder) {
  try {
    return io.List(folder);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    return {};
  }
}

}  // namespace

Turn::Turn(const TableState& table, int64_t try_number, const CancelCheck& check_cancelled) {
  if (try_number < kFirstTry || table.metadata->is_blank()) return;
  const Properties& properties = table.metadata->properties;
  const int64_t grace =
      PauseBeforeRetry(try_number - 1, GetInteger(properties, property::kRetryMinWait),
                       GetInteger(properties, property::kRetryMaxWait));
  prefix_ = JoinPath(TurnFolder(*table.metadata), TurnOwner() + RandomUuid());
  io_ = table.io;
  ++turns_held;
  try {
    Renew();
    renewer_ = std::jthread([this](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never;
      while (!never.wait_for(lock, stop, std::chrono::milliseconds(kLeaseMs / 4),
                             [&] { return stop.stop_requested(); })) {
        Renew();
      }
    });
    Sleep(grace, check_cancelled);
  } catch (...) {
    End();
    throw;
  }
}

Turn::~Turn() {
  if (io_) End();
}

void Turn::Renew() {
  std::string spent = fmt::format("{}.{}", prefix_, NowMillis() + kLeaseMs);
  try {
    io_->Create(spent)->Close();
    std::swap(spent, marker_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the work goes on without it
  }
  if (!spent.empty()) TryDelete(*io_, spent);
}

void Turn::End() {
  renewer_ = {};
  if (!marker_.empty()) TryDelete(*io_, marker_);
  --turns_held;
}

bool AwaitTurns(const TableState& table, const CancelCheck& check_cancelled) {
  constexpr int64_t kLongestPollMs = 50;
  if (!MayHaveTurns(table)) return false;
  const std::string folder = TurnFolder(*table.metadata);
  const int64_t start = NowMillis();
  std::map<std::string, int64_t> ends;
  for (int64_t polls = 0;; ++polls) {
    const int64_t now = NowMillis();
    bool is_taken = false;
    for (const std::string& name : TurnMarkers(*table.io, folder)) {
      const std::optional<int64_t> end = ParseInteger(name.substr(name.find('.') + 1));
      if (!end || name.starts_with(TurnOwner())) continue;
      // Its owner's clock may be ahead of this one.
      if (now < ends.try_emplace(name, std::min(*end, now + kLeaseMs)).first->second) {
        is_taken = true;
      } else {
        TryDelete(*table.io, JoinPath(folder, name));
      }
    }
    if (!is_taken) return polls > 0;
    if (now - start >= GetInteger(table.metadata->properties, property::kRetryTimeout))
      return false;
    Sleep(PauseBeforeRetry(polls, 2, kLongestPollMs), check_cancelled);
  }
}

}  // namespace bergy
