#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "iceberg/scan/planner.h"
#include "spark/plan/bound_expression.h"

namespace bergy {

// New values for some columns of some rows, which stay where they are.
struct Patches {
  std::vector<FieldId> columns;
  std::map<int64_t, std::shared_ptr<PositionSet>> rows;  // by the number of their task
  // For each of those rows, in order: that number, its position and a value for each column.
  bound::Query values;
};

// Data files whose live rows go to new files of the same partitions, in the same order. What does
// not change is copied as it is stored, wherever a new file would store it alike.
struct CarriedFiles {
  TableState table;
  // In the order of their numbers, with those of a partition together. See MetricsForCopying.
  std::vector<ScanTask> tasks;
  std::optional<Patches> patches;

  // Whether each starts a new file, as sorted files must whose ranges may overlap.
  bool keeps_files_apart = false;

  // Row ids and sequence numbers from these on may yet change, so they are not written down.
  int64_t first_unsettled_row_id = INT64_MAX;
  int64_t first_unsettled_sequence_number = INT64_MAX;

  // If given, it is called with each row's task number plus its position, in the new files' order.
  std::function<void(std::span<const int64_t>)> trace;
};

}  // namespace bergy
