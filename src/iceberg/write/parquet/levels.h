#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "iceberg/write/splice.h"

namespace bergy {

// Parquet stores only the leaves of a nested column. With each value, null or empty list goes a
// definition level, which says how far down the column it is not null, and a repetition level,
// which says in which list it starts a new entry. This finds them for one leaf.
class Levels {
 public:
  // `positions` lead from `column` to the leaf, as those of a Leaf do after its first.
  Levels(const arrow::Field& column, std::span<const int> positions);

  // The leaf's values in all of `rows`, which are the column's. Some may lie under a null.
  std::shared_ptr<arrow::Array> ValuesOf(const arrow::ArrayData& rows);

  // Finds the levels of some rows. Returns a value, or a gap, for each entry of the innermost list,
  // or for each row if there is no list.
  std::shared_ptr<arrow::Array> Find(const arrow::ArrayData& rows, int64_t first, int64_t count);

  const std::vector<int16_t>& definitions() const { return definitions_; }
  const int16_t* repetitions() const { return slot_depth_ > 0 ? repetitions_.data() : nullptr; }
  bool is_leaf_optional() const { return steps_.back().is_optional; }

 private:
  struct Step {
    bool is_optional = false;
    int child = 0;
    int16_t repetition = 0;  // of its entries, if it is a list or a map
    const arrow::ArrayData* array = nullptr;
  };

  void Bind(const arrow::ArrayData& rows);
  std::shared_ptr<arrow::Array> LeafAt(std::span<RowSpan> slots) const;
  void AddEntries(size_t depth, RowSpan entries, int16_t definition, int16_t first_repetition,
                  int16_t repetition);
  void AddEntry(size_t depth, int32_t index, int16_t definition, int16_t repetition);

  std::vector<Step> steps_;  // from the column down to the leaf
  size_t slot_depth_ = 0;    // of the entries of the innermost list

  // From those entries down to the leaf, in the rows at hand.
  bool has_null_structs_ = false;
  int16_t optional_structs_ = 0;
  int32_t slot_shift_ = 0;

  std::vector<RowSpan> slots_;
  std::vector<int16_t> definitions_;
  std::vector<int16_t> repetitions_;
};

}  // namespace bergy
