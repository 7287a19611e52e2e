#include "iceberg/write/arrow_schema.h"

#include <arrow/extension/uuid.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"

namespace bergy {
namespace {

using enum Type::Kind;

arrow::FieldVector ToArrowFields(const std::vector<Field>& fields);

std::shared_ptr<arrow::DataType> ToArrowType(const Type& type) {
  const arrow::FieldVector children = ToArrowFields(type.fields);
  switch (type.kind) {
    case kBoolean:
      return arrow::boolean();
    case kInt:
      return arrow::int32();
    case kLong:
      return arrow::int64();
    case kFloat:
      return arrow::float32();
    case kDouble:
      return arrow::float64();
    case kDecimal:
      return arrow::decimal128(type.width, type.scale);
    case kDate:
      return arrow::date32();
    case kTime:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case kTimestampTz:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case kTimestampNs:
      return arrow::timestamp(arrow::TimeUnit::NANO);
    case kTimestampTzNs:
      return arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
    case kVariant:
      return arrow::struct_({arrow::field("metadata", arrow::binary(), false),
                             arrow::field("value", arrow::binary(), false)});
    case kString:
      return arrow::utf8();
    case kUuid:
      return arrow::extension::uuid();
    case kFixed:
      return arrow::fixed_size_binary(type.width);
    case kBinary:
    case kGeometry:
    case kGeography:
      return arrow::binary();
    case kStruct:
      return arrow::struct_(children);
    case kList:
      return arrow::list(children[0]);
    case kMap:
      return std::make_shared<arrow::MapType>(children[0], children[1]);
    default:
      throw Unsupported("type {} is not supported", ToString(type));
  }
}

arrow::FieldVector ToArrowFields(const std::vector<Field>& fields) {
  arrow::FieldVector result;
  result.reserve(fields.size());
  for (const Field& field : fields) {
    result.push_back(arrow::field(
        field.name, ToArrowType(field.type), !field.required,
        arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(Number(field.id))})));
  }
  return result;
}

}  // namespace

std::vector<Field> StoredFields(std::vector<Field> fields) {
  std::erase_if(fields, [](const Field& field) { return field.type.kind == kUnknown; });
  for (Field& field : fields) {
    std::vector<Field> stored = StoredFields(field.type.fields);
    if (stored.size() < field.type.fields.size() &&
        (stored.empty() || field.type.kind != kStruct)) {
      throw Unsupported("cannot write {}: files cannot hold type {}", field.name,
                        ToString(field.type))
          .WithHint("give the unknown a type, with ALTER COLUMN");
    }
    field.type.fields = std::move(stored);
  }
  return fields;
}

std::shared_ptr<arrow::Schema> ToArrowSchema(const std::vector<Field>& fields) {
  return arrow::schema(ToArrowFields(StoredFields(fields)));
}

arrow::MemoryPool* WriterPool() { return arrow::system_memory_pool(); }

void CheckArrow(const arrow::Status& status) {
  if (status.ok()) return;
  const ErrorCode code = status.IsNotImplemented()                      ? ErrorCode::kUnsupported
                         : status.IsCancelled()                         ? ErrorCode::kCancelled
                         : status.IsIOError() || status.IsOutOfMemory() ? ErrorCode::kIo
                                                                        : ErrorCode::kInvalid;
  throw Error(code, "{}", status.message());
}

}  // namespace bergy
