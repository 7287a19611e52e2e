#include "duck/readers/plain_reader.h"

#include <duckdb/common/types/hugeint.hpp>
#include <numeric>

#include "base/calendar.h"
#include "base/decimal_text.h"
#include "base/text.h"

namespace bergy {
namespace {

using duckdb::FlatVector;

[[noreturn]] void ThrowOutOfRange(const duckdb::Vector& vector) {
  throw Corrupt("a value is outside the range of type {}", SparkTypeName(vector.GetType()));
}

template <typename T>
void SetNarrow(duckdb::Vector& vector, idx_t row, Int128 value) {
  if (value != static_cast<T>(value)) ThrowOutOfRange(vector);
  reinterpret_cast<T*>(FlatVector::GetDataMutable(vector))[row] = static_cast<T>(value);
}

}  // namespace

void PlainReader::Select(const std::vector<duckdb::ColumnIndex>& columns) {
  slots_.resize(columns_.size() + 1);
  for (size_t slot = 0; slot < columns.size(); ++slot)
    slots_[columns[slot].GetPrimaryIndex()] = slot;
}

void PlainReader::Skip(PositionSet positions, const PositionSet* only) {
  skipped_ = std::move(positions);
  only_ = only;
}

void PlainReader::Finish(duckdb::DataChunk& rows, int64_t first, idx_t count) const {
  rows.SetChildCardinality(count);
  if (const std::optional<size_t> slot = slots_.back()) {
    auto* positions = FlatVector::GetDataMutable<int64_t>(rows.data[*slot]);
    std::iota(positions, positions + count, first);
  }
  if (!skipped_) return;
  duckdb::SelectionVector kept(STANDARD_VECTOR_SIZE);
  idx_t live = 0;
  for (idx_t row = 0; row < count; ++row) {
    const int64_t position = first + static_cast<int64_t>(row);
    if ((only_ == nullptr || only_->Contains(position)) && !skipped_->Contains(position)) {
      kept.set_index(live++, row);
    }
  }
  if (live < count) rows.Slice(kept, live);
}

FileColumn NestedColumn(LogicalTypeId kind, std::vector<FileColumn> children) {
  if (children.empty()) throw Unsupported("it has a struct with no fields");
  FileColumn column{.children = std::move(children)};
  if (kind == LogicalTypeId::LIST) {
    column.type = LogicalType::LIST(column.children[0].type);
  } else if (kind == LogicalTypeId::MAP) {
    column.type = LogicalType::MAP(column.children[0].type, column.children.at(1).type);
  } else {
    duckdb::child_list_t<LogicalType> fields;
    for (const FileColumn& child : column.children)
      fields.emplace_back(duckdb::Identifier(child.name), child.type);
    column.type = LogicalType::STRUCT(std::move(fields));
  }
  return column;
}

LogicalType StoredDecimal(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) {
    throw Unsupported("it has a column of type decimal({}, {})", precision, scale);
  }
  return LogicalType::DECIMAL(precision, scale);
}

void SetBytes(duckdb::Vector& vector, idx_t row, std::string_view bytes) {
  if (vector.GetType().id() == LogicalTypeId::VARCHAR &&
      !duckdb::Value::StringIsValid(bytes.data(), bytes.size())) {
    throw Corrupt("X'{}' is not valid UTF-8", ToHex(bytes.substr(0, 40)));
  }
  const duckdb::string_t text(bytes.data(), bytes.size());
  FlatVector::GetDataMutable<duckdb::string_t>(vector)[row] =
      text.IsInlined() ? text : duckdb::StringVector::AddStringOrBlob(vector, text);
}

void SetDecimal(duckdb::Vector& vector, idx_t row, Int128 unscaled) {
  const Int128 limit =
      FromHugeint(duckdb::Hugeint::POWERS_OF_TEN[duckdb::DecimalType::GetWidth(vector.GetType())]);
  if (unscaled >= limit || unscaled <= -limit) ThrowOutOfRange(vector);
  SetInteger(vector, row, unscaled);
}

void SetInteger(duckdb::Vector& vector, idx_t row, Int128 value) {
  const LogicalType& type = vector.GetType();
  if (type.id() == LogicalTypeId::TIME && (value < 0 || value >= kMicrosPerDay)) {
    ThrowOutOfRange(vector);
  }
  switch (type.InternalType()) {
    case duckdb::PhysicalType::INT16:
      return SetNarrow<int16_t>(vector, row, value);
    case duckdb::PhysicalType::INT32:
      return SetNarrow<int32_t>(vector, row, value);
    case duckdb::PhysicalType::INT64:
      return SetNarrow<int64_t>(vector, row, value);
    default:
      FlatVector::GetDataMutable<duckdb::hugeint_t>(vector)[row] = ToHugeint(value);
  }
}

}  // namespace bergy
