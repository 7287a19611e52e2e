#pragma once

#include <optional>
#include <string>

#include "upkeep/host.h"

namespace bergy {

// Writes the spec's partition statistics file for a snapshot, by default the current one, and
// records it in the table. Returns its location, which is that of the existing file if there is
// one, or nothing if there are no partitions to describe.
std::optional<std::string> ComputePartitionStats(const Host& host, const Table& table,
                                                 std::optional<SnapshotId> snapshot_id);

}  // namespace bergy
