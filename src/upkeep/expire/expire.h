#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "iceberg/commit/file_walk.h"
#include "iceberg/commit/neighbours.h"
#include "upkeep/host.h"

namespace bergy {

struct ExpiryRequest {
  // In place of the table's history.expire.* properties. A branch's own settings come first.
  std::optional<int64_t> older_than_ms;
  std::optional<int64_t> retain_last;
  std::vector<SnapshotId> snapshot_ids;  // these expire too
  bool clean_metadata = false;           // also drops the schemas and specs that nothing uses
  bool dry_run = false;
  bool keep_imports = false;  // deletes no data file that an Iceberg writer did not make
};

// How many snapshots would expire now.
int64_t CountExpiring(const TableMetadata& table, const ExpiryRequest& request);

// Removes the snapshots and refs that the spec's retention rules do not keep, and then deletes the
// files that only those snapshots needed, in this table or any other. If what a kept snapshot or
// another table needs cannot be read, or the catalog is behind the table's folder, it deletes
// nothing. Returns how many files of each kind were deleted, or would be.
std::map<FileKind, int64_t> ExpireSnapshots(const Host& host, const Table& table,
                                            const ExpiryRequest& request, Neighbours& neighbours);

}  // namespace bergy
