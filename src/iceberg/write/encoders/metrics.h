#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>

#include "iceberg/spec/manifest.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/encoders/leaf.h"

namespace bergy {

using MetricsModes = std::map<FieldId, MetricsMode>;

// The mode of every primitive field of the table's current schema.
MetricsModes MetricsModesOf(const TableMetadata& metadata);

// The columns of which a file's entry in the manifest knows more than its footer: NaNs and -0.0.
std::vector<FieldId> MetricsForCopying(const Schema& schema);

// What is known of one leaf in some rows, before a mode cuts it down.
struct LeafSummary {
  int64_t size = 0;  // encoded; 0 if the format does not tell
  int64_t values = 0;
  int64_t nulls = 0;
  int64_t nans = 0;
  // Both are null if every value is null or NaN.
  Literal least;
  Literal greatest;
};

// All but the size, for the rows of a LeafArray from `first` up to `end`.
LeafSummary Summarize(const arrow::Array& array, int64_t first, int64_t end);

void Merge(LeafSummary& into, LeafSummary other);

// `mode` is not none. A repeated leaf has only its size.
ColumnMetrics ToMetrics(const Leaf& leaf, const LeafSummary& summary, MetricsMode mode);

}  // namespace bergy
