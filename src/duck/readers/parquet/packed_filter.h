#pragma once

#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_state.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "duck/readers/parquet/packed_column.h"

namespace bergy {

// One thread's way to apply a scan's filter to packed values, as far as it can without unpacking
// them: by a range of integers, or by testing each value of a dictionary once.
class PackedFilter {
 public:
  PackedFilter(duckdb::ClientContext& context, const duckdb::ExpressionFilter& filter,
               const LogicalType& type);

  // Call it before each column's rows, with their number. `dictionary` may be null.
  void Begin(duckdb::DictionaryEntry* dictionary, idx_t rows);

  // Returns what is still to be applied to the rows that it keeps, or null.
  duckdb::TableFilterState* Narrow(const PackedColumn& column, RowRange rows, RowBits& bits) const;

 private:
  // Whether the range now says all that `test` does.
  bool AddToRange(const duckdb::Expression& test);
  void Split(const duckdb::Expression& test,
             duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& others);

  LogicalType type_;
  std::optional<IntegerRange> range_;
  duckdb::unique_ptr<duckdb::Expression> rest_;
  duckdb::unique_ptr<duckdb::TableFilterState> rest_state_;
  std::vector<uint8_t> passes_;  // for each value of the dictionary, if it has been tested
};

}  // namespace bergy
