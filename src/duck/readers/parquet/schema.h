#pragma once

#include <parquet_column_schema.hpp>
#include <vector>

#include "duck/readers/projection.h"
#include "iceberg/io/reading/planned_input.h"

// The columns of a Parquet file, as DuckDB has parsed them.
namespace bergy {

// DuckDB would turn nanoseconds in UTC, variants and shapes into types of its own, and cut INT96 to
// microseconds. This has it give them as they are stored. Returns whether the column's type
// changed.
bool ReadAsStored(duckdb::ParquetColumnSchema& column);

FileColumn Describe(const duckdb::ParquetColumnSchema& schema,
                    const duckdb_parquet::FileMetaData& footer);

// Adds where a row group stores the leaves of `column` that are `needed`.
void AddChunks(const duckdb::ParquetColumnSchema& column, const duckdb::ColumnIndex& needed,
               const duckdb_parquet::RowGroup& group, std::vector<ByteRange>& ranges);

// About how much memory a row group's values of `column` take.
int64_t DecodedBytes(const duckdb::ParquetColumnSchema& column,
                     const duckdb_parquet::RowGroup& group);

}  // namespace bergy
