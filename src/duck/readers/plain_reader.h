#pragma once

#include <optional>
#include <string_view>

#include "duck/readers/format_reader.h"

// What the readers of ORC and Avro share.
namespace bergy {

// A reader that decodes every row, and then drops those that are skipped.
class PlainReader : public FormatReader {
 public:
  std::vector<FileColumn> Columns() const final { return columns_; }
  void Select(const std::vector<duckdb::ColumnIndex>& columns) final;
  void Skip(PositionSet positions, const PositionSet* only) final;

  // Where each column goes, if it is selected, and then where the position does.
  const std::vector<std::optional<size_t>>& slots() const { return slots_; }

  // For when `rows` holds the stored columns of `count` rows from position `first` on.
  void Finish(duckdb::DataChunk& rows, int64_t first, idx_t count) const;

 protected:
  void SetColumns(std::vector<FileColumn> columns) { columns_ = std::move(columns); }

 private:
  std::vector<FileColumn> columns_;
  std::vector<std::optional<size_t>> slots_;
  std::optional<PositionSet> skipped_;
  const PositionSet* only_ = nullptr;
};

// A STRUCT, a LIST or a MAP of these.
FileColumn NestedColumn(LogicalTypeId kind, std::vector<FileColumn> children);

// Throws kUnsupported unless Iceberg has such a decimal.
LogicalType StoredDecimal(int64_t precision, int64_t scale);

// These set a row of a flat vector, and throw kCorrupt for a value that its type cannot hold.
void SetBytes(duckdb::Vector& vector, idx_t row, std::string_view bytes);
void SetDecimal(duckdb::Vector& vector, idx_t row, Int128 unscaled);
void SetInteger(duckdb::Vector& vector, idx_t row, Int128 value);  // dates and times too

}  // namespace bergy
