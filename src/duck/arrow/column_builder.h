#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "duck/arrow/buffer_builder.h"
#include "duck/duck.h"
#include "iceberg/spec/schema.h"

namespace bergy {

// Copies DuckDB's vectors, one after another, into the Arrow arrays of one field.
class ColumnBuilder {
 public:
  // `type` is the field's form in ToArrowSchema, but strings and bytes may be large or views. A
  // field of type unknown stands for intervals, or for nothing but NULL.
  ColumnBuilder(FieldPath path, std::shared_ptr<arrow::DataType> type, Room& room);

  // Throws kInvalid, naming the column, for a value that it cannot hold. `parents` says in which
  // rows the structs around the field are not null.
  void Append(duckdb::Vector& values, idx_t count, const duckdb::ValidityMask& parents = {});

  // Gives what has been appended since it was last called, which must be something.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  class Rows;

  Error Refusal(const std::string& reason) const;
  void AppendBits(BufferBuilder& bits, const uint64_t* words, idx_t count) const;
  void AppendValidity(const Rows& rows);
  void AppendIntervals(const Rows& rows);
  void AppendBooleans(const Rows& rows);
  template <typename Bits>
  Bits* AppendPlain(const Rows& rows);
  template <typename Ticks>
  void AppendTimes(const Rows& rows);
  void AppendDecimals(const Rows& rows);
  template <typename Offset, typename T, typename Size>
  const Offset* AppendOffsets(const Rows& rows, const Size& size_of);
  template <typename Offset>
  void AppendStrings(const Rows& rows);
  void AppendViews(const Rows& rows);
  void AppendFixedBytes(const Rows& rows);
  void AppendVariants(const Rows& rows);
  void AppendFields(duckdb::Vector& structs, idx_t count, const duckdb::ValidityMask& valid);
  void AppendEntries(duckdb::Vector& lists, const Rows& rows);

  FieldPath path_;
  const Field& field_;
  std::shared_ptr<arrow::DataType> type_;
  std::unique_ptr<Field> variant_part_;
  std::vector<ColumnBuilder> children_;

  idx_t count_ = 0;
  idx_t nulls_ = 0;
  BufferBuilder validity_;  // empty while there is no NULL
  BufferBuilder values_;    // or their offsets, or their views
  BufferBuilder bytes_;     // of strings
};

}  // namespace bergy
