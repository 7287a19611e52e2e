#include "duck/arrow/spark_form.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

constexpr const char* kVariantMark = "variant";

// Its kind matters only where a table has the type, since ColumnBuilder goes by Arrow's.
Field SparkField(const std::string& name, const spark::DataType& type) {
  using enum spark::Kind;
  Field field{{}, name, {Type::Kind::kInt}};
  if (!type.is_nested()) {
    if (type.kind != kNull) field.type = ToTableType(type).value_or(field.type);
    return field;
  }
  field.type.kind = type.kind == kArray ? Type::Kind::kList
                    : type.kind == kMap ? Type::Kind::kMap
                                        : Type::Kind::kStruct;
  for (size_t i = 0; i < type.children.size(); ++i) {
    std::string inner = type.kind == kArray ? "element" : i == 0 ? "key" : "value";
    if (type.kind == kStruct) {
      inner = type.names[i];
      const auto place = type.names.begin() + static_cast<ptrdiff_t>(i);
      if (std::ranges::count(type.names, inner) > 1)
        inner += fmt::format("_{}", std::count(type.names.begin(), place, inner));
    }
    field.type.fields.push_back(SparkField(inner, type.children[i]));
  }
  return field;
}

std::shared_ptr<arrow::DataType> SparkArrowType(const Field& field, const spark::DataType& type) {
  using enum spark::Kind;
  arrow::FieldVector parts;
  for (const spark::DataType& child : type.children) {
    const Field& inner = field.type.fields[parts.size()];
    parts.push_back(arrow::field(inner.name, SparkArrowType(inner, child)));
  }
  switch (type.kind) {
    case kNull:
      return arrow::null();
    case kByte:
      return arrow::int8();
    case kShort:
      return arrow::int16();
    case kTime:
      return arrow::time64(arrow::TimeUnit::NANO);
    case kMonths:
      return arrow::month_interval();
    case kDuration:
      return arrow::duration(arrow::TimeUnit::MICRO);
    case kCalendar:
      return arrow::month_day_nano_interval();
    case kUuid:
      return arrow::fixed_size_binary(16);
    case kBinary:
    case kSpatial:
      return arrow::binary();
    case kVariant:
      return arrow::struct_({arrow::field("value", arrow::binary(), false),
                             arrow::field("metadata", arrow::binary(), false,
                                          arrow::key_value_metadata({kVariantMark}, {"true"}))});
    case kArray:
      return arrow::list(parts[0]);
    case kMap:
      return arrow::map(parts[0]->type(), parts[1]);
    case kStruct:
      return arrow::struct_(parts);
    default:
      return ToArrowSchema({field})->field(0)->type();
  }
}

}  // namespace

std::shared_ptr<arrow::Schema> SparkSchemaOf(const std::vector<bound::Column>& columns) {
  return SparkFormFor(columns, 0).schema;
}

BatchForm SparkFormFor(const std::vector<bound::Column>& columns, size_t most_bytes) {
  BatchForm form{.most_bytes = most_bytes, .keeps_types = true};
  arrow::FieldVector forms;
  for (const bound::Column& column : columns) {
    const Field& field = form.fields.emplace_back(SparkField(column.name, column.type));
    forms.push_back(arrow::field(column.name, SparkArrowType(field, column.type)));
  }
  form.schema = arrow::schema(std::move(forms));
  return form;
}

bool IsSparkVariant(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRUCT && type.num_fields() == 2 &&
         type.field(1)->HasMetadata() && type.field(1)->metadata()->Contains(kVariantMark);
}

}  // namespace bergy
