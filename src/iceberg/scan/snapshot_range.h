#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "iceberg/spec/table_metadata.h"

namespace bergy {

// A stretch of one line of history: after its start, and up to and including its end. Each bound is
// a snapshot or a time in milliseconds, or is left out.
struct SnapshotRange {
  std::optional<SnapshotId> start_id;
  std::optional<int64_t> start_ms;
  std::optional<SnapshotId> end_id;
  std::optional<int64_t> end_ms;

  // From Spark's read options, such as start-snapshot-id. Throws kInvalid for any other.
  static SnapshotRange FromOptions(const Properties& options);
};

// Oldest first. With no start it begins at the oldest that has not expired, and with no end it ends
// at `head`, which may be null. Throws if some of the range has expired, or it is not one line.
std::vector<const Snapshot*> SnapshotsIn(const TableMetadata& metadata, const SnapshotRange& range,
                                         const Snapshot* head);

}  // namespace bergy
