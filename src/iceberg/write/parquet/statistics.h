#pragma once

#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <optional>

#include "iceberg/write/encoders/metrics.h"

// Parquet's statistics of a leaf that is not repeated, from its summary and back.
namespace bergy {

// Parquet repeats the least and greatest values for every page, so longer ones are cut short.
inline constexpr size_t kLongestStatistic = 512;

parquet::EncodedStatistics ToStatistics(const LeafSummary& summary, const Leaf& leaf,
                                        const parquet::ColumnDescriptor& column);

// Those that a footer has for a chunk of any leaf, if they can be trusted.
parquet::EncodedStatistics StatisticsOf(const parquet::ColumnChunkMetaData& chunk,
                                        const parquet::ColumnDescriptor& column);

// Nothing unless they give the very metrics that the values would, in this mode. `of_file` are
// those that the manifest has for the leaf in the whole file, and may be null.
std::optional<LeafSummary> ToSummary(const parquet::EncodedStatistics& statistics, int64_t rows,
                                     const Leaf& leaf, MetricsMode mode,
                                     const parquet::ColumnDescriptor& column,
                                     const ColumnMetrics* of_file);

}  // namespace bergy
