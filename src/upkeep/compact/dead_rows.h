#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "duck/engine.h"
#include "iceberg/commit/change.h"
#include "iceberg/io/pending_files.h"

namespace bergy {

// Rows of one data file that are to be deleted by position.
struct DeadRows {
  ScanTask task;
  std::shared_ptr<const PositionSet> positions;
};

// Writes deletion vectors or position delete files for them, as the format version asks, and puts
// these in `change`, in place of the earlier ones that they take over. While a worker writes them,
// `meanwhile` runs on this thread, and may use the engine.
void MarkDeleted(
    Engine& engine, const TableState& table, std::vector<DeadRows> rows, Change& change,
    PendingFiles& files, const std::function<void()>& meanwhile = [] {});

}  // namespace bergy
