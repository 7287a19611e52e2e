#pragma once

#include <optional>
#include <vector>

#include "iceberg/scan/planner.h"

// What commits did to data files, from metadata alone. The tasks have all their metrics.
namespace bergy {

// The files that the appends among `snapshots` added, with no deletes. Other commits are passed
// over.
std::vector<ScanTask> PlanAppends(const TableState& table,
                                  const std::vector<const Snapshot*>& snapshots);

// A data file that a commit added or removed, or whose deletes it changed.
struct FileChange {
  std::optional<ScanTask> before;
  std::optional<ScanTask> after;
};

// Throws kNotFound if files that it removed have gone, since its parent expired.
std::vector<FileChange> PlanChanges(const TableState& table, const Snapshot& snapshot);

// Whether the same deletes of this kind apply to both.
bool HaveSameDeletes(const ScanTask& a, const ScanTask& b, FileContent content);

// Whether all the deletes of `before` apply to `after` too.
bool KeepsDeletes(const ScanTask& before, const ScanTask& after);

}  // namespace bergy
