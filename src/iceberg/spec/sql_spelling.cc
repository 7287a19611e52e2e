#include "iceberg/spec/sql_spelling.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/evolve/layout_change.h"

namespace bergy {
namespace {

using enum Type::Kind;

std::string BaseName(const Type& type) {
  switch (type.kind) {
    case kUnknown:
      return "void";
    case kLong:
      return "bigint";
    case kTimestamp:
      return "timestamp_ntz";
    case kTimestampTz:
      return "timestamp";
    case kDecimal:
      return fmt::format("decimal({},{})", type.width, type.scale);
    case kFixed:
      return fmt::format("fixed({})", type.width);
    case kStruct:
      return "struct";
    case kList:
      return "array";
    case kMap:
      return "map";
    default:
      return ToString(type);
  }
}

std::string Definition(const Field& field, const std::string& value) {
  return SqlTypeDefinition(field.type) + (field.required ? " NOT NULL" : "") +
         (value.empty() ? "" : " DEFAULT " + value) +
         (field.doc.empty() ? "" : " COMMENT " + SqlString(field.doc));
}

}  // namespace

// From the JSON where that is the text already, so as to keep every digit.
std::string SqlDefault(const Field& field) {
  const std::string& json = field.write_default;
  const Type& type = field.type;
  if (type.is_nested() || !json.starts_with('"')) return type.is_floating() ? json + 'D' : json;
  std::string text = ParseJson(json).get<std::string>();
  switch (type.kind) {
    case kDecimal:
      return text;
    case kDate:
    case kTimestamp:
    case kTimestampTz:
      return Upper(BaseName(type)) + ' ' + SqlString(text);
    case kFixed:
    case kBinary:
      return 'X' + SqlString(text);
    default:
      return SqlString(text);
  }
}

std::string SqlTypeName(const Type& type) {
  if (!type.is_nested()) return BaseName(type);
  std::vector<std::string> members;
  members.reserve(type.fields.size());
  for (const Field& field : type.fields) {
    members.push_back((type.kind == kStruct ? field.name + ':' : "") + SqlTypeName(field.type));
  }
  return fmt::format("{}<{}>", BaseName(type), Join(members, ","));
}

std::string SqlTypeDefinition(const Type& type) {
  if ((type.kind == kGeometry || type.kind == kGeography) && type.parameters.starts_with('(')) {
    const size_t end = std::min(type.parameters.find(','), type.parameters.size() - 1);
    return fmt::format("{}({}{}", Upper(ToString(Type{type.kind})),
                       SqlString(type.parameters.substr(1, end - 1)), type.parameters.substr(end));
  }
  if (!type.is_nested()) return Upper(BaseName(type));
  std::vector<std::string> members;
  members.reserve(type.fields.size());
  for (const Field& field : type.fields) {
    members.push_back(type.kind == kStruct
                          ? QuoteName(field.name) + ": " + SqlFieldDefinition(field)
                          : SqlTypeDefinition(field.type));
  }
  return fmt::format("{}<{}>", Upper(BaseName(type)), Join(members, ", "));
}

std::string SqlFieldDefinition(const Field& field) { return Definition(field, ""); }

std::string SqlColumnDefinition(const Field& column) {
  return Definition(column, column.write_default.empty() ? "" : SqlDefault(column));
}

std::string SqlString(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '\'';
}

}  // namespace bergy
