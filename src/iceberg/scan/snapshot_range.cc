#include "iceberg/scan/snapshot_range.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

void Check(const SnapshotRange& range) {
  if (range.start_id && range.start_ms)
    throw Invalid("give either start-snapshot-id or start-timestamp");
  if (range.end_id && range.end_ms) throw Invalid("give either end-snapshot-id or end-timestamp");
  if (range.start_ms && range.end_ms && *range.start_ms >= *range.end_ms)
    throw Invalid("start-timestamp must be before end-timestamp");
}

}  // namespace

SnapshotRange SnapshotRange::FromOptions(const Properties& options) {
  SnapshotRange range;
  const std::map<std::string, std::optional<int64_t>*> bounds = {
      {"start-snapshot-id", &range.start_id},
      {"start-timestamp", &range.start_ms},
      {"end-snapshot-id", &range.end_id},
      {"end-timestamp", &range.end_ms}};
  for (const auto& [key, value] : options) {
    const auto bound = bounds.find(Lower(key));
    if (bound == bounds.end()) {
      throw Invalid("read option {} is not supported", key)
          .WithHint(
              "there are start-snapshot-id, end-snapshot-id, start-timestamp and end-timestamp");
    }
    if (*bound->second) throw Invalid("read option {} is given twice", bound->first);
    *bound->second = ParseInteger(value);
    if (*bound->second) continue;
    throw Invalid("read option {} must be {}, not '{}'", key,
                  bound->first.ends_with("id") ? "a snapshot's id" : "milliseconds since 1970",
                  value);
  }
  return range;
}

std::vector<const Snapshot*> SnapshotsIn(const TableMetadata& metadata, const SnapshotRange& range,
                                         const Snapshot* head) {
  Check(range);
  std::vector<const Snapshot*> line =
      Ancestry(metadata, range.end_id ? &metadata.snapshot(*range.end_id) : head);
  const std::optional<SnapshotId> expired = line.empty() ? std::nullopt : line.back()->parent_id;
  const auto newest_by = [&](int64_t ms) {
    const auto found =
        std::ranges::find_if(line, [&](const Snapshot* each) { return each->timestamp_ms <= ms; });
    if (found != line.end() || !expired) return found;
    throw NotFound("time {} is before the oldest snapshot, and earlier ones have expired", ms)
        .WithHint(fmt::format("the oldest is from {}", line.back()->timestamp_ms));
  };

  auto start = range.start_ms ? newest_by(*range.start_ms) : line.end();
  // Nothing of the range is lost if only its start has expired.
  if (range.start_id && range.start_id != expired) {
    start = std::ranges::find(line, *range.start_id, &Snapshot::id);
    if (start == line.end() && metadata.FindSnapshot(range.start_id) == nullptr)
      throw NotFound("start snapshot {} has expired, or never existed", *range.start_id);
    if (start == line.end()) {
      throw Invalid("start snapshot {} is not an ancestor of the range's end{}", *range.start_id,
                    expired ? ", or snapshots between them have expired" : "");
    }
  }
  const auto end = range.end_ms ? newest_by(*range.end_ms) : line.begin();
  if (start < end) throw Invalid("the range starts after its end");
  return {std::make_reverse_iterator(start), std::make_reverse_iterator(end)};
}

}  // namespace bergy
