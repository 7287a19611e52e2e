#pragma once

#include <cstdint>
#include <duckdb/common/vector/dictionary_vector.hpp>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "duck/readers/parquet/row_bits.h"

namespace bergy {

// Both ends are in it.
struct IntegerRange {
  int64_t least = std::numeric_limits<int64_t>::min();
  int64_t greatest = std::numeric_limits<int64_t>::max();
};

// The decoded values of a column, in a form that is small and yet quick to read.
// In each block, a number is its distance from the least, in as few bytes as that takes, and text
// that had a dictionary is such a number too. Nested values stay as DuckDB has them. It owns all
// its memory, and never changes.
//
// The `rows` of a call must lie in one block.
class PackedColumn : public std::enable_shared_from_this<PackedColumn> {
 public:
  // Gives the next `count` values.
  using Source = std::function<const duckdb::Vector&(idx_t count)>;

  // It stops once it has more than `most_bytes`, and is then of no use.
  PackedColumn(const LogicalType& type, idx_t rows, const Source& next, int64_t most_bytes);

  idx_t rows() const { return rows_; }
  int64_t bytes() const;

  // The distinct values of the blocks that are coded, or null if none is. One thread may use it.
  duckdb::buffer_ptr<duckdb::DictionaryEntry> NewDictionary() const;
  bool IsCoded(RowRange rows) const { return BlockOf(rows).is_coded; }

  // For a type of signed integers.
  void KeepWithin(RowRange rows, IntegerRange range, RowBits& bits) const;

  // For a coded block. `passes` has a byte for each value of the dictionary.
  void KeepCodes(RowRange rows, const std::vector<uint8_t>& passes, RowBits& bits) const;

  // These give `count` of the rows: the `chosen` ones, or the first if it is not set.
  void ReadCodes(RowRange rows, const duckdb::SelectionVector& chosen, idx_t count,
                 duckdb::SelectionVector& codes) const;
  void ReadValues(RowRange rows, const duckdb::SelectionVector& chosen, idx_t count,
                  duckdb::Vector& flat) const;

 private:
  class Builder;

  struct Block {
    size_t start = 0;   // in `data_`
    uint8_t width = 0;  // of a row there
    bool is_coded = false;
    bool has_nulls = false;
    IntegerRange range;  // of the numbers, or of the codes
  };

  const Block& BlockOf(RowRange rows) const { return blocks_[rows.first / kBlockRows]; }

  // Calls `use` with a pointer to the rows' distances.
  void WithDistances(RowRange rows, const auto& use) const;
  void ReadNumbers(RowRange rows, const duckdb::sel_t* chosen, idx_t count, auto* out) const;

  LogicalType type_;
  idx_t rows_ = 0;
  std::vector<Block> blocks_;
  std::vector<char> data_;
  std::vector<uint64_t> nulls_;  // a bitmap, which may end early
  std::vector<std::vector<char>> texts_;
  std::vector<duckdb::string_t> dictionary_;
  duckdb::optional_idx null_code_;
  std::string dictionary_id_;
  std::vector<duckdb::Vector> nested_;  // for each block
};

}  // namespace bergy
