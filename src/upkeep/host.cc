#include "upkeep/host.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/retry.h"
#include "iceberg/commit/turn.h"
#include "iceberg/spec/properties.h"

namespace bergy {

void Host::Report(std::string_view activity, int64_t done, int64_t total) const {
  if (check_cancelled) check_cancelled();
  if (on_progress) on_progress(activity, done, total);
}

void Host::Warn(const std::string& message) const {
  if (on_warning) on_warning(message);
}

void RetryConflicts(const Host& host, Table table, const std::function<void(const Table&)>& work) {
  RequireWritable(table);
  Retry(host.check_cancelled, [&](Try& attempt) {
    const Turn turn(table, attempt.number, host.check_cancelled);
    if (attempt.number > 1) table = Reload(table);
    attempt.RepeatIf(HasCode<ErrorCode::kConflict>, table.metadata->properties);
    work(table);
  });
}

void RequireGarbageCollection(const Table& table, std::string_view action) {
  RequireWritable(table);
  if (GetBoolean(table.metadata->properties, property::kGcEnabled)) return;
  throw Invalid("cannot {} of {}: it has gc.enabled=false, so other tables may use its files",
                action, table.FullName());
}

void DeleteGarbage(const Host& host, FileIO& io, std::span<const std::string> locations) {
  constexpr size_t kBatch = 1000;  // as many as object stores take in one request
  const int64_t total = std::ssize(locations);
  std::mutex mutex;
  std::vector<std::string> left;
  while (!locations.empty()) {
    host.Report("Deleting files", total - std::ssize(locations), total);
    const auto round = locations.first(std::min(locations.size(), kBatch * host.workers.count));
    ParallelFor(host.workers, (round.size() + kBatch - 1) / kBatch, [&](size_t i) {
      const auto rest = round.subspan(i * kBatch);
      const std::vector<std::string> failed =
          io.DeleteAll(rest.first(std::min(rest.size(), kBatch)));
      const std::scoped_lock lock(mutex);
      left.insert(left.end(), failed.begin(), failed.end());
    });
    locations = locations.subspan(round.size());
  }
  if (left.empty()) return;
  throw Error(ErrorCode::kIo, "{} of {} could not be deleted, such as {}", left.size(),
              Count(total, "unused file"), left[0])
      .WithHint("the table is whole, and remove_orphan_files will find them");
}

}  // namespace bergy
