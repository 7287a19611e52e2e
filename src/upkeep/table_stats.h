#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duck/engine.h"
#include "upkeep/host.h"

namespace bergy {

// Writes a Puffin file with a sketch of each column's distinct values in a snapshot, by default the
// current one, and records it in the table in place of any earlier one. With no `columns`, it takes
// all the primitive ones at the top level. Returns its location, or nothing for an empty table.
std::optional<std::string> ComputeTableStats(const Host& host, Engine& engine, const Table& table,
                                             std::optional<SnapshotId> snapshot_id,
                                             const std::vector<ColumnName>& columns);

}  // namespace bergy
