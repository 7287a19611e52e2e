#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/spec/manifest.h"

// Reading many snapshots.
namespace bergy {

// As TableMetadata::FindSnapshot, in constant time.
class SnapshotsById {
 public:
  explicit SnapshotsById(const TableMetadata& metadata);

  const Snapshot* Find(std::optional<SnapshotId> id) const;

 private:
  std::unordered_map<SnapshotId, const Snapshot*> snapshots_;
};

// The threads on which to read a table's manifest lists and manifests, each for another snapshot.
Workers HistoryReaders(const TableState& table, const Workers& host);

// Visits each snapshot's manifest list in turn, with the snapshot's place. Several are read at
// once.
void ReadManifestLists(const TableState& table, const std::vector<const Snapshot*>& snapshots,
                       const Workers& host,
                       const std::function<void(size_t, std::vector<ManifestFile>&)>& visit);

}  // namespace bergy
