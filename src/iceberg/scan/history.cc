#include "iceberg/scan/history.h"

#include <algorithm>

#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {

SnapshotsById::SnapshotsById(const TableMetadata& metadata) {
  for (const Snapshot& snapshot : metadata.snapshots) snapshots_[snapshot.id] = &snapshot;
}

const Snapshot* SnapshotsById::Find(std::optional<SnapshotId> id) const {
  const auto found = id ? snapshots_.find(*id) : snapshots_.end();
  return found != snapshots_.end() ? found->second : nullptr;
}

Workers HistoryReaders(const TableState& table, const Workers& host) {
  constexpr size_t kMost = 32;  // each may hold the entries of a whole manifest
  Workers readers = ReadersOf(*table.io, table.metadata_location, host);
  readers.count = std::min(readers.count, kMost);
  return readers;
}

void ReadManifestLists(const TableState& table, const std::vector<const Snapshot*>& snapshots,
                       const Workers& host,
                       const std::function<void(size_t, std::vector<ManifestFile>&)>& visit) {
  constexpr size_t kAtOnce = 64;
  const Workers readers = HistoryReaders(table, host);
  for (size_t first = 0; first < snapshots.size(); first += kAtOnce) {
    std::vector<std::vector<ManifestFile>> lists(std::min(kAtOnce, snapshots.size() - first));
    ParallelFor(readers, lists.size(),
                [&](size_t i) { lists[i] = ReadManifestList(table, snapshots[first + i]); });
    for (size_t i = 0; i < lists.size(); ++i) visit(first + i, lists[i]);
  }
}

}  // namespace bergy
