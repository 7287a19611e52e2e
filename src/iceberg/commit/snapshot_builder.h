#pragma once

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/change.h"
#include "iceberg/io/pending_files.h"

namespace bergy {

// Writes the manifests and the manifest list that make `change` to the head of its branch, and
// returns the snapshot. It is good for this state of the table only.
Snapshot BuildSnapshot(const TableState& table, const Change& change, SnapshotId id,
                       PendingFiles& files);

}  // namespace bergy
