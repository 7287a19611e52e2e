#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "iceberg/scan/planner.h"

// What commits did to data files, from metadata alone. The tasks have all their metrics.
namespace bergy {

// The files that the appends among `snapshots` added, with no deletes. Other commits are passed
// over.
std::vector<ScanTask> PlanAppends(const TableState& table,
                                  const std::vector<const Snapshot*>& snapshots,
                                  const Workers& workers);

// A data file that a commit added or removed, or whose deletes it changed.
struct FileChange {
  std::optional<ScanTask> before;
  std::optional<ScanTask> after;
};

// The changes of each snapshot. Throws kNotFound if files that one removed have gone, since its
// parent expired. `check_cancelled` is called on any thread.
std::vector<std::vector<FileChange>> PlanChanges(const TableState& table,
                                                 const std::vector<const Snapshot*>& snapshots,
                                                 const Workers& workers,
                                                 const std::function<void()>& check_cancelled);

// Whether the same deletes of this kind apply to both.
bool HaveSameDeletes(const ScanTask& a, const ScanTask& b, FileContent content);

// Whether all the deletes of `before` apply to `after` too.
bool KeepsDeletes(const ScanTask& before, const ScanTask& after);

}  // namespace bergy
