#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duck/engine.h"
#include "upkeep/host.h"

namespace bergy {

struct StatsRequest {
  std::optional<SnapshotId> snapshot_id;  // by default the current one
  std::vector<ColumnName> columns;        // by default all the primitive ones at the top level
  // As ANALYZE TABLE does: names are those of the current schema and not of the snapshot's, and the
  // columns that the snapshot has sketches of already are sketched too.
  bool amends = false;
};

// Writes a Puffin file with a sketch of each column's distinct values in a snapshot, and records it
// in the table in place of any earlier one. Returns its location, or nothing for an empty table.
std::optional<std::string> ComputeTableStats(const Host& host, Engine& engine, const Table& table,
                                             const StatsRequest& request);

}  // namespace bergy
