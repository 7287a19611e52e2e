#pragma once

#include <optional>
#include <string>

#include "upkeep/host.h"

// Bringing work that was staged, or done on a branch, to where readers see it.
namespace bergy {

// The key in a staged snapshot's summary.
inline constexpr const char* kWapId = "wap.id";

// Moves main to the snapshot if that follows it directly. Otherwise repeats the snapshot's change
// on main, which can be done for an append or a dynamic overwrite. Returns main's new snapshot.
SnapshotId CherryPick(const Host& host, const Table& table, SnapshotId id);

// The one snapshot that was staged under this id.
SnapshotId FindStaged(const TableMetadata& metadata, const std::string& wap_id);

struct BranchMove {
  std::optional<SnapshotId> from;
  SnapshotId to = 0;
};

// Moves `branch`, or makes it, to the snapshot of the ref `to`, which must descend from it.
BranchMove FastForward(const Table& table, const std::string& branch, const std::string& to);

}  // namespace bergy
