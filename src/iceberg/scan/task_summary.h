#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "iceberg/scan/column_range.h"
#include "iceberg/scan/planner.h"

// What metadata alone proves about all the rows of some tasks. They must have the metrics of the
// column that is asked about, which is a top-level one.
namespace bergy {

// Nothing if there are deletes other than deletion vectors, which may overlap.
std::optional<int64_t> ExactRowCount(const std::vector<ScanTask>& tasks);

// Encloses the values of every row, deleted or not.
ColumnRange EnclosingRange(const std::vector<ScanTask>& tasks, const Field& column);

// The same, if its bounds are values that live rows have. Strings' may be cut short, and floats'
// leave out NaN.
std::optional<ColumnRange> ExactRange(const std::vector<ScanTask>& tasks, const Field& column);

// Puts first the tasks that may have the first rows in this order.
void OrderTasks(std::vector<ScanTask>& tasks, const Field& column, bool descending,
                bool nulls_first);

}  // namespace bergy
