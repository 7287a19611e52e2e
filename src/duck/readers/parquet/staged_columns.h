#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <functional>
#include <parquet_column_schema.hpp>
#include <vector>

#include "duck/readers/parquet/row_bits.h"

// A decoder holds a page and a dictionary of its column, which for hundreds of columns may be more
// than fits in memory. They are then decoded a few at a time, into a store that can spill.
namespace bergy {

// Splits `columns` into sets, by their places, whose decoders fit in one thread's share of memory.
// A null is a column that needs no decoder. Gives none if they all fit at once.
std::vector<std::vector<size_t>> SplitIntoStages(
    duckdb::ClientContext& context, const std::vector<const duckdb::ParquetColumnSchema*>& columns,
    const duckdb_parquet::RowGroup& group);

// Some columns of the rows of a slice.
class StagedColumns {
 public:
  // Fills a chunk with the columns of some rows, which follow those that it last gave.
  using Decode = std::function<void(RowRange, duckdb::DataChunk&)>;

  StagedColumns(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& types,
                RowRange rows, const Decode& decode);

  // Valid until the next call. `rows` lie within one block, and count from the first.
  duckdb::DataChunk& At(RowRange rows);

 private:
  duckdb::ColumnDataCollection store_;
  duckdb::DataChunk block_;
  idx_t block_number_ = duckdb::DConstants::INVALID_INDEX;
  duckdb::DataChunk part_;
};

}  // namespace bergy
