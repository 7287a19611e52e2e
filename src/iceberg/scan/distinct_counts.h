#pragma once

#include <cstdint>
#include <map>

#include "iceberg/spec/table_metadata.h"

// How many distinct values a table's columns have, by the sketches that any engine recorded. Only
// the table's metadata is read. The counts may be stale or wrong, so they must decide no answer.
namespace bergy {

inline constexpr const char* kThetaSketch = "apache-datasketches-theta-v1";

using DistinctCounts = std::map<FieldId, int64_t>;

// The `ndv` of each sketch of one column. What is malformed is left out.
DistinctCounts RecordedCounts(const StatisticsFile& file);

// For each column, from `snapshot` or else the nearest ancestor that has its count. Each is at
// least 1, and is adjusted to the rows that `snapshot` has.
DistinctCounts EstimateDistinct(const TableMetadata& table, const Snapshot& snapshot);

}  // namespace bergy
