#include "spark/types/table_types.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/evolve/layout_change.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

DataType NestedTypeOf(const Type& type) {
  if (type.fields.empty()) return {kInt};
  DataType nested{type.kind == Type::Kind::kList  ? kArray
                  : type.kind == Type::Kind::kMap ? kMap
                                                  : kStruct};
  for (const Field& field : type.fields) {
    nested.children.push_back(TypeOf(field));
    if (nested.kind == kStruct) nested.names.push_back(field.name);
  }
  return nested;
}

std::optional<Type> StoredType(const DataType& type) {
  if (type.kind == kSpatial) return ParseTypeName(type.names[0]);
  if (type.kind == kBinary && type.length > 0) return FixedType(type.length);
  if (!type.is_nested()) return ToTableType(type);
  std::vector<Field> fields;
  for (const DataType& child : type.children) {
    std::optional<Field> field =
        ToField(type.kind == kStruct ? type.names[fields.size()] : "", child);
    if (!field) return std::nullopt;
    fields.push_back(*std::move(field));
  }
  if (type.kind == kStruct) return StructType(std::move(fields));
  Type stored =
      type.kind == kMap ? MapType(fields[0].type, fields[1].type) : ListType(fields[0].type);
  stored.fields.back().required = fields.back().required;
  return stored;
}

}  // namespace

DataType TypeOf(const Type& type) {
  switch (type.kind) {
    case Type::Kind::kDecimal:
      return DecimalOf(type.width, type.scale);
    case Type::Kind::kFixed:
    case Type::Kind::kBinary:
      return {.kind = kBinary, .length = type.width};
    case Type::Kind::kUnknown:
      return {};
    case Type::Kind::kLong:
      return {kLong};
    case Type::Kind::kTimestamp:
      return {kLocal};
    case Type::Kind::kTimestampTz:
      return {kInstant};
    default:
      return type.is_nested() ? NestedTypeOf(type) : SimpleTypeNamed(ToString(type)).value();
  }
}

DataType TypeOf(const Field& field) {
  DataType type = TypeOf(field.type);
  type.nullable = !field.required || (field.type.is_nested() && field.type.fields.empty());
  type.comment = field.doc;
  return type;
}

std::optional<Field> ToField(std::string name, const DataType& type) {
  std::optional<Type> stored = StoredType(type);
  if (!stored) return std::nullopt;
  return Field{{}, std::move(name), *std::move(stored), !type.nullable, type.comment};
}

DataType AsNullable(DataType type) {
  type.nullable = true;
  type.length = 0;
  type.comment.clear();
  for (DataType& child : type.children) child = AsNullable(std::move(child));
  return type;
}

void AllowNullsOf(const DataType& other, DataType& type) {
  type.nullable = type.nullable || other.nullable;
  for (size_t i = 0; i < type.children.size() && i < other.children.size(); ++i)
    AllowNullsOf(other.children[i], type.children[i]);
}

bool Holds(const DataType& type, Kind kind) {
  return type.kind == kind || std::ranges::any_of(type.children, [&](const DataType& child) {
           return Holds(child, kind);
         });
}

std::string ToSql(const DataType& type) {
  if (!type.is_nested()) return Upper(ToString(type));
  std::vector<std::string> members;
  for (const DataType& child : type.children) {
    const std::string name =
        type.kind == kStruct ? QuoteName(type.names[members.size()]) + ": " : "";
    members.push_back(name + ToSql(child));
  }
  const char* name = type.kind == kArray ? "ARRAY" : type.kind == kMap ? "MAP" : "STRUCT";
  return fmt::format("{}<{}>", name, Join(members, ", "));
}

}  // namespace bergy::spark
