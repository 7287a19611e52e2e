#include "duck/duck.h"

#include <cstring>
#include <duckdb/common/types/uuid.hpp>

#include "base/text.h"
#include "duck/labelled_types.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy {
namespace {

using duckdb::Value;
using Stored = Type::Kind;

constexpr const char* kCodeKey = "bergy_code";
constexpr const char* kHintKey = "bergy_hint";
constexpr const char* kConditionKey = "bergy_condition";

// The first row for a type on either side is the one that it converts by.
constexpr auto kPrimitives = std::to_array<std::pair<Stored, LogicalTypeId>>({
    {Stored::kBoolean, LogicalTypeId::BOOLEAN},
    {Stored::kInt, LogicalTypeId::INTEGER},
    {Stored::kInt, LogicalTypeId::TINYINT},
    {Stored::kInt, LogicalTypeId::SMALLINT},
    {Stored::kInt, LogicalTypeId::UTINYINT},
    {Stored::kInt, LogicalTypeId::USMALLINT},
    {Stored::kLong, LogicalTypeId::BIGINT},
    {Stored::kLong, LogicalTypeId::UINTEGER},
    {Stored::kLong, LogicalTypeId::HUGEINT},  // the sum of integers
    {Stored::kFloat, LogicalTypeId::FLOAT},
    {Stored::kDouble, LogicalTypeId::DOUBLE},
    {Stored::kDate, LogicalTypeId::DATE},
    {Stored::kTime, LogicalTypeId::TIME},
    {Stored::kTimestamp, LogicalTypeId::TIMESTAMP},
    {Stored::kTimestamp, LogicalTypeId::TIMESTAMP_SEC},
    {Stored::kTimestamp, LogicalTypeId::TIMESTAMP_MS},
    {Stored::kTimestampNs, LogicalTypeId::TIMESTAMP_NS},
    {Stored::kTimestampTz, LogicalTypeId::TIMESTAMP_TZ},
    {Stored::kString, LogicalTypeId::VARCHAR},
    {Stored::kString, LogicalTypeId::ENUM},
    {Stored::kUuid, LogicalTypeId::UUID},
    {Stored::kBinary, LogicalTypeId::BLOB},
    {Stored::kFixed, LogicalTypeId::BLOB},
});

Value NestedValue(const Literal::List& values, const Type& type) {
  const bool is_map = type.kind == Stored::kMap;
  std::array<duckdb::vector<Value>, 2> items;
  for (size_t i = 0; i < values.size(); ++i) {
    items[is_map ? i % 2 : 0].push_back(
        ToDuck(values[i], type.fields[i % type.fields.size()].type));
  }
  if (type.kind == Stored::kStruct) return Value::STRUCT(ToDuck(type), std::move(items[0]));
  const LogicalType first = ToDuck(type.fields[0].type);
  if (!is_map) return Value::LIST(first, std::move(items[0]));
  return Value::MAP(first, ToDuck(type.fields[1].type), std::move(items[0]), std::move(items[1]));
}

template <typename T>
const T& At(const duckdb::UnifiedVectorFormat& vector, idx_t index) {
  return reinterpret_cast<const T*>(vector.data)[index];
}

ErrorCode CodeOf(duckdb::ExceptionType type) {
  switch (type) {
    case duckdb::ExceptionType::INTERRUPT:
      return ErrorCode::kCancelled;
    case duckdb::ExceptionType::IO:
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      return ErrorCode::kIo;
    case duckdb::ExceptionType::MISSING_EXTENSION:
      return ErrorCode::kUnsupported;
    default:
      return ErrorCode::kInvalid;
  }
}

// A struct's unread fields are constant NULLs, which DuckDB would flatten a bit at a time.
void FlattenQuickly(duckdb::Vector& values, idx_t count) {
  const LogicalType type = values.GetType();
  if (values.GetVectorType() == duckdb::VectorType::FLAT_VECTOR &&
      duckdb::StructType::IsStruct(type)) {
    for (duckdb::Vector& field : duckdb::StructVector::GetEntries(values))
      FlattenQuickly(field, count);
  } else if (values.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR && !type.IsNested() &&
             duckdb::ConstantVector::IsNull(values)) {
    duckdb::Vector nulls = NewVector(type, count);
    std::memset(duckdb::FlatVector::GetDataMutable(nulls), 0,
                count * duckdb::GetTypeIdSize(type.InternalType()));
    duckdb::FlatVector::ValidityMutable(nulls).SetAllInvalid(count);
    values.Reference(nulls);
  }
  values.Flatten();
}

}  // namespace

LogicalType ToDuck(const Type& type) {
  switch (type.kind) {
    case Stored::kDecimal:
      return LogicalType::DECIMAL(type.width, type.scale);
    case Stored::kList:
      return LogicalType::LIST(ToDuck(type.fields[0].type));
    case Stored::kMap:
      return LogicalType::MAP(ToDuck(type.fields[0].type), ToDuck(type.fields[1].type));
    case Stored::kStruct: {
      // DuckDB has no struct without fields. Such a value says nothing, and reads as NULL.
      if (type.fields.empty()) return LogicalType::INTEGER;
      duckdb::child_list_t<LogicalType> fields;
      for (const Field& field : type.fields)
        fields.emplace_back(duckdb::Identifier(field.name), ToDuck(field.type));
      return LogicalType::STRUCT(std::move(fields));
    }
    case Stored::kUnknown:
      return LogicalType::SQLNULL;
    default:
      for (const auto& [kind, id] : kPrimitives) {
        if (kind == type.kind) return id;
      }
      return Labelled(ToString(type));
  }
}

Value ToDuck(const Literal& value, const Type& type) {
  if (value.is_null() || (type.is_nested() && type.fields.empty())) return Value(ToDuck(type));
  switch (type.kind) {
    case Stored::kBoolean:
      return Value::BOOLEAN(value.boolean());
    case Stored::kFloat:
      return Value::FLOAT(static_cast<float>(value.real()));
    case Stored::kDouble:
      return Value::DOUBLE(value.real());
    case Stored::kDecimal:
      return type.width > 18
                 ? Value::DECIMAL(ToHugeint(value.unscaled()), type.width, type.scale)
                 : Value::DECIMAL(static_cast<int64_t>(value.unscaled()), type.width, type.scale);
    case Stored::kString:
      // A truncated bound may end inside a character.
      return Value::StringIsValid(value.bytes()) ? Value(value.bytes())
                                                 : Value(ToHex(value.bytes()));
    case Stored::kUuid:
      return Value::UUID(
          duckdb::BaseUUID::FromBlob(duckdb::const_data_ptr_cast(value.bytes().data())));
    case Stored::kFixed:
    case Stored::kBinary:
      return Value::BLOB_RAW(value.bytes());
    case Stored::kTimestampTzNs:
      return ToDuck(value, {Stored::kTimestampNs}).WithType(ToDuck(type));
    case Stored::kVariant:
    case Stored::kGeometry:
    case Stored::kGeography:
      return Value::BLOB_RAW(value.bytes()).WithType(ToDuck(type));
    default:
      return type.is_nested() ? NestedValue(value.list(), type)
                              : Value::Numeric(ToDuck(type), value.integer());
  }
}

std::optional<Type> FromDuck(const LogicalType& type) {
  if (type.id() == LogicalTypeId::INTERVAL) return std::nullopt;
  if (const std::string label = LabelOf(type); !label.empty()) return ParseTypeName(label);
  for (const auto& [kind, id] : kPrimitives) {
    if (id == type.id()) return Type{kind};
  }
  if (type.id() == LogicalTypeId::UBIGINT) return DecimalType(20, 0);
  if (type.id() == LogicalTypeId::DECIMAL) {
    return DecimalType(duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type));
  }
  std::vector<Field> fields;
  for (const LogicalType& child : ChildTypes(type)) {
    std::optional<Type> converted = FromDuck(child);
    if (!converted) return std::nullopt;
    fields.push_back({.type = *std::move(converted)});
  }
  if (fields.empty()) return std::nullopt;
  if (type.id() == LogicalTypeId::LIST) return ListType(fields[0].type);
  if (type.id() == LogicalTypeId::MAP) return MapType(fields[0].type, fields[1].type);
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = FieldName(type, i);
  return StructType(std::move(fields));
}

Literal LiteralAt(const duckdb::UnifiedVectorFormat& vector, const LogicalType& type, idx_t index) {
  using duckdb::PhysicalType;
  if (!vector.validity.RowIsValid(index)) return {};
  const auto number = [&](int64_t value) {
    return type.id() == LogicalTypeId::DECIMAL ? Literal(Int128{value}) : Literal(value);
  };
  switch (type.InternalType()) {
    case PhysicalType::BOOL:
      return Literal(At<bool>(vector, index));
    case PhysicalType::INT16:
      return number(At<int16_t>(vector, index));
    case PhysicalType::INT32:
      return number(At<int32_t>(vector, index));
    case PhysicalType::INT64:
      return number(At<int64_t>(vector, index));
    case PhysicalType::FLOAT:
      return double{At<float>(vector, index)};
    case PhysicalType::DOUBLE:
      return At<double>(vector, index);
    case PhysicalType::VARCHAR:
      return At<duckdb::string_t>(vector, index).GetString();
    case PhysicalType::INT128: {
      const auto& wide = At<duckdb::hugeint_t>(vector, index);
      if (type.id() != LogicalTypeId::UUID) return FromHugeint(wide);
      std::string bytes(16, '\0');
      duckdb::BaseUUID::ToBlob(wide, duckdb::data_ptr_cast(bytes.data()));
      return bytes;
    }
    default:
      throw Unsupported("a value of type {} cannot be used here", SparkTypeName(type));
  }
}

Literal FromDuck(const Value& value) {
  if (value.IsNull()) return {};
  const duckdb::Vector vector(value, duckdb::count_t(1));
  duckdb::UnifiedVectorFormat format;
  vector.ToUnifiedFormat(format);
  return LiteralAt(format, value.type(), 0);
}

std::string FieldName(const LogicalType& type, size_t index) {
  const std::string& name = duckdb::StructType::GetChildName(type, index).GetIdentifierName();
  return name.empty() ? fmt::format("col{}", index + 1) : name;
}

std::string SparkTypeName(const LogicalType& type) {
  if (type.id() == LogicalTypeId::SQLNULL) return "void";
  if (std::string label = LabelOf(type); !label.empty()) return label;
  const std::optional<Type> stored = FromDuck(type);
  const bool narrow = type.id() == LogicalTypeId::TINYINT || type.id() == LogicalTypeId::SMALLINT;
  return stored && !narrow ? SqlTypeName(*stored) : Lower(type.ToString());
}

std::vector<LogicalType> ChildTypes(const LogicalType& type) {
  if (type.id() == LogicalTypeId::LIST) return {duckdb::ListType::GetChildType(type)};
  if (type.id() == LogicalTypeId::MAP) {
    return {duckdb::MapType::KeyType(type), duckdb::MapType::ValueType(type)};
  }
  std::vector<LogicalType> children;
  if (duckdb::StructType::IsStruct(type)) {
    for (const auto& [name, child] : duckdb::StructType::GetChildTypes(type))
      children.push_back(child);
  }
  return children;
}

duckdb::Vector& Child(duckdb::Vector& flat, size_t index) {
  const LogicalTypeId id = flat.GetType().id();
  if (id == LogicalTypeId::LIST) return duckdb::ListVector::GetChildMutable(flat);
  return duckdb::StructVector::GetEntries(
      id == LogicalTypeId::MAP ? duckdb::ListVector::GetChildMutable(flat) : flat)[index];
}

duckdb::Vector NewVector(const LogicalType& type, idx_t count) {
  duckdb::Vector vector(type, count);
  duckdb::FlatVector::SetSize(vector, count);
  return vector;
}

void ConvertNested(duckdb::Vector& source, duckdb::Vector& target, idx_t count,
                   const std::function<void(size_t, duckdb::Vector&, idx_t)>& fill) {
  using duckdb::FlatVector;
  FlattenQuickly(source, count);
  FlatVector::SetSize(target, count);
  idx_t child_count = count;
  if (!duckdb::StructType::IsStruct(target.GetType())) {
    child_count = duckdb::ListVector::GetListSize(source);
    duckdb::ListVector::GetChildMutable(source).Flatten();
    duckdb::ListVector::Reserve(target, child_count);
    duckdb::ListVector::SetListSize(target, child_count);
    std::copy_n(FlatVector::GetData<duckdb::list_entry_t>(source), count,
                FlatVector::GetDataMutable<duckdb::list_entry_t>(target));
  }
  const size_t children = ChildTypes(target.GetType()).size();
  for (size_t i = 0; i < children && child_count > 0; ++i) {
    fill(i, Child(target, i), child_count);
    FlattenQuickly(Child(target, i), child_count);
  }
  const duckdb::ValidityMask& validity = FlatVector::Validity(source);
  for (idx_t row = 0; row < count && !validity.CannotHaveNull(); ++row) {
    if (!validity.RowIsValid(row)) FlatVector::SetNull(target, row, true);
  }
}

void Reinterpret(duckdb::Vector& source, duckdb::Vector& target, idx_t count) {
  source.Flatten();
  target.Reinterpret(source);
  if (target.GetType().id() != LogicalTypeId::VARCHAR) return;
  const auto* strings = duckdb::FlatVector::GetData<duckdb::string_t>(target);
  for (idx_t row = 0; row < count; ++row) {
    if (!duckdb::FlatVector::IsNull(target, row) &&
        !Value::StringIsValid(strings[row].GetData(), strings[row].GetSize())) {
      throw Invalid("X'{}' is not valid UTF-8", ToHex(strings[row].GetString().substr(0, 40)));
    }
  }
}

void ThrowInDuck(const Error& error) {
  // DuckDB cannot carry text that is not UTF-8, and a corrupt file can put anything in a message.
  std::string text = error.what();
  if (!Value::StringIsValid(text))
    std::ranges::replace_if(text, [](char c) { return (c & 0x80) != 0; }, '?');
  throw duckdb::Exception({{kCodeKey, std::to_string(static_cast<int>(error.code()))},
                           {kHintKey, error.hint()},
                           {kConditionKey, error.condition()},
                           {"position", error.offset() ? std::to_string(*error.offset()) : ""}},
                          duckdb::ExceptionType::INVALID_INPUT, text);
}

Error FromDuck(const duckdb::ErrorData& error) {
  const auto& extra = error.ExtraInfo();
  const std::string& text = error.RawMessage();
  if (const auto code = extra.find(kCodeKey); code != extra.end()) {
    return Error(static_cast<ErrorCode>(ParseInteger(code->second).value_or(0)), "{}", text)
        .WithHint(extra.at(kHintKey))
        .As(extra.at(kConditionKey));
  }
  if (error.Type() == duckdb::ExceptionType::INTERRUPT)
    return {ErrorCode::kCancelled, "interrupted"};
  if (error.Type() == duckdb::ExceptionType::OUT_OF_MEMORY) {
    return Error(ErrorCode::kIo, "out of memory: {}", text.substr(0, text.find('\n')))
        .WithHint("raise memory_limit, or lower threads, with SET");
  }
  // DuckDB follows the first line with its suggestions.
  const size_t end = std::min(text.find('\n'), text.size());
  Error failure = Error(CodeOf(error.Type()), "{}", text.substr(0, end))
                      .WithHint(std::string(Trim(std::string_view(text).substr(end))));
  switch (error.Type()) {
    // The casts that a query asks for, and that may fail, are not left to DuckDB. So this is a time
    // out of range, or else the complaint of one of DuckDB's own functions that the query calls.
    case duckdb::ExceptionType::CONVERSION:
      if (text.find("range") == std::string::npos && !text.starts_with("Type ")) return failure;
      [[fallthrough]];
    case duckdb::ExceptionType::OUT_OF_RANGE:
      return Invalid("overflow: a result is out of range for its type").As("ARITHMETIC_OVERFLOW");
    // The analyzer has accepted the query, so this is a gap of Bergy's.
    case duckdb::ExceptionType::BINDER:
    case duckdb::ExceptionType::NOT_IMPLEMENTED:
      return Unsupported("this form of query is not supported");
    default:
      return failure;
  }
}

}  // namespace bergy
