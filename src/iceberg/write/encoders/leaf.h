#pragma once

#include <arrow/array.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "iceberg/spec/schema.h"

// The primitive fields of a schema, and their values in batches of the form ToArrowSchema gives.
namespace bergy {

struct Leaf {
  FieldId id{};
  std::string name;  // dotted
  Type type;
  bool repeated = false;       // inside a list or a map
  std::vector<int> positions;  // of its column, then of each field on the way down
};

// Of the StoredFields, in the order of a Parquet file's columns. So a variant is there twice, for
// its metadata and its value.
std::vector<Leaf> Leaves(const std::vector<Field>& fields);

// The value of a leaf that is not repeated, for each row: null where a struct around it is null.
std::shared_ptr<arrow::Array> LeafArray(const arrow::RecordBatch& rows, const Leaf& leaf);

// Calls `visit` with a function from the number of a row of a LeafArray, which must not be null, to
// its value: a bool, int64_t, double, Int128 or std::string_view.
template <typename Visit>
auto WithValues(const arrow::Array& array, const Visit& visit) {
  const arrow::ArrayData& data = *array.data();
  const auto numbers = [&]<typename Wide, typename Stored>(Wide /*unused*/, const Stored* values) {
    return visit([values](int64_t row) { return Wide{values[row]}; });
  };
  const auto views = [&](const auto& typed) {
    return visit([&typed](int64_t row) { return typed.GetView(row); });
  };
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return views(static_cast<const arrow::BooleanArray&>(array));
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return numbers(int64_t{}, data.GetValues<int32_t>(1));
    case arrow::Type::FLOAT:
      return numbers(double{}, data.GetValues<float>(1));
    case arrow::Type::DOUBLE:
      return numbers(double{}, data.GetValues<double>(1));
    case arrow::Type::DECIMAL128:
      // Arrow does not promise the alignment of an Int128.
      return visit([&typed = static_cast<const arrow::Decimal128Array&>(array)](int64_t row) {
        return LoadLittleEndian<Int128>(typed.GetView(row));
      });
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return views(static_cast<const arrow::BinaryArray&>(array));
    case arrow::Type::FIXED_SIZE_BINARY:
      return views(static_cast<const arrow::FixedSizeBinaryArray&>(array));
    default:
      return numbers(int64_t{}, data.GetValues<int64_t>(1));
  }
}

Literal ValueAt(const arrow::Array& array, int64_t row);

}  // namespace bergy
