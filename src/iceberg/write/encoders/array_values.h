#pragma once

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include <string_view>

#include "iceberg/spec/type.h"

// One row of an array in the form that ToArrowSchema gives, for encoders that are not Arrow's own.
namespace bergy {

inline bool BitAt(const arrow::ArrayData& array, int buffer, int64_t row) {
  return arrow::bit_util::GetBit(array.buffers[buffer]->data(), array.offset + row);
}

inline bool IsNullAt(const arrow::ArrayData& array, int64_t row) {
  return array.buffers[0] && !BitAt(array, 0, row);
}

// For a type that is_counted.
inline int64_t CountAt(const arrow::ArrayData& array, const Type& type, int64_t row) {
  const bool is_narrow = type.kind == Type::Kind::kInt || type.kind == Type::Kind::kDate;
  return is_narrow ? array.GetValues<int32_t>(1)[row] : array.GetValues<int64_t>(1)[row];
}

inline std::string_view FixedAt(const arrow::ArrayData& array, int64_t width, int64_t row) {
  return {array.GetValues<char>(1, (array.offset + row) * width), static_cast<size_t>(width)};
}

inline Int128 DecimalAt(const arrow::ArrayData& array, int64_t row) {
  return LoadLittleEndian<Int128>(FixedAt(array, sizeof(Int128), row));
}

// Where a row's bytes, or the entries of its list or map, start.
inline int32_t OffsetAt(const arrow::ArrayData& array, int64_t row) {
  return array.GetValues<int32_t>(1)[row];
}

inline std::string_view BytesAt(const arrow::ArrayData& array, int64_t row) {
  const int32_t start = OffsetAt(array, row);
  return {array.GetValues<char>(2, start), static_cast<size_t>(OffsetAt(array, row + 1) - start)};
}

// The size of every value of a uuid or a fixed, and otherwise 0.
inline int32_t FixedWidth(const Type& type) {
  return type.kind == Type::Kind::kUuid ? 16 : type.kind == Type::Kind::kFixed ? type.width : 0;
}

}  // namespace bergy
