#pragma once

#include <duckdb/function/function.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>

// What a table's metadata tells DuckDB's optimiser.
namespace bergy {

// Bounds that enclose a column of a table scan, and an estimate of its distinct values. Null if
// neither is known.
duckdb::unique_ptr<duckdb::BaseStatistics> ColumnStatistics(duckdb::ClientContext& context,
                                                            const duckdb::FunctionData* data,
                                                            duckdb::column_t id);

// Puts constants in the place of count(*), min and max wherever metadata proves them.
duckdb::OptimizerExtension MetadataAggregates();

}  // namespace bergy
