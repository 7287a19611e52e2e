#pragma once

#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/storage/statistics/base_statistics.hpp>
#include <optional>
#include <parquet_column_schema.hpp>
#include <vector>

#include "duck/readers/parquet/row_bits.h"
#include "iceberg/io/file_io.h"

// What the bounds of a column that is not nested tell of a filter.
namespace bergy {

class BoundsTest {
 public:
  enum class Rows : uint8_t { kNone, kSome, kAll };

  BoundsTest(duckdb::ClientContext& context, const duckdb::ExpressionFilter& filter,
             const LogicalType& type);

  // Which may pass, of the rows with these bounds. Those leave NaN out.
  Rows Test(const duckdb::BaseStatistics& bounds) const;

 private:
  Rows Ask(const duckdb::BaseStatistics& bounds) const;

  duckdb::ClientContext& context_;
  const duckdb::ExpressionFilter& filter_;
  std::optional<Rows> of_nan_;
};

// The bounds of each page of a column chunk.
class PageIndex {
 public:
  struct Page {
    RowRange rows;
    duckdb::BaseStatistics bounds;
  };

  static bool IsIn(const duckdb_parquet::ColumnChunk& chunk);

  // Throws kCorrupt unless it fits a row group with this many rows.
  PageIndex(const InputFile& file, const duckdb::ParquetColumnSchema& column,
            const duckdb_parquet::ColumnChunk& chunk, idx_t rows);

  const std::vector<Page>& pages() const { return pages_; }
  int64_t bytes() const { return bytes_; }

 private:
  std::vector<Page> pages_;
  int64_t bytes_;
};

}  // namespace bergy
