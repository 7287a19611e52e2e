#include "duck/print/sql_text.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace bergy::engine_sql {
namespace {

using enum Type::Kind;

constexpr std::string_view kMarkStart = "/*@";

std::string NestedConstant(const Literal::List& values, const Type& type) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < values.size(); ++i) {
    const Field& field = type.fields[i % type.fields.size()];
    const std::string value = Constant(values[i], field.type);
    if (type.kind == kMap && i % 2 == 1) {
      parts.back() += ": " + value;
    } else {
      parts.push_back(type.kind == kStruct ? Name(field.name) + ": " + value : value);
    }
  }
  const std::string items = Join(parts, ", ");
  if (type.kind == kList) return '[' + items + ']';
  return (type.kind == kMap ? "MAP {" : "{") + items + '}';
}

}  // namespace

std::string Name(std::string_view name) { return Quote(name, '"'); }

std::string String(std::string_view text) {
  // DuckDB's parser stops at a NUL byte.
  if (text.find('\0') == std::string_view::npos) return Quote(text, '\'');
  return fmt::format("decode(unhex('{}'))", ToHex(text));
}

std::string TypeName(const Type& type) {
  switch (type.kind) {
    case kDecimal:
      return fmt::format("DECIMAL({}, {})", type.width, type.scale);
    case kFixed:
    case kBinary:
      return "BLOB";
    case kLong:
      return "BIGINT";
    case kList:
      return TypeName(type.fields[0].type) + "[]";
    case kMap:
      return fmt::format("MAP({}, {})", TypeName(type.fields[0].type),
                         TypeName(type.fields[1].type));
    case kStruct: {
      std::vector<std::string> fields;
      fields.reserve(type.fields.size());
      for (const Field& field : type.fields) {
        fields.push_back(Name(field.name) + ' ' + TypeName(field.type));
      }
      return fmt::format("STRUCT({})", Join(fields, ", "));
    }
    case kUnknown:
      return Name("NULL");
    default:
      return type.needs_v3() && type.kind != kTimestampNs ? LabelledType(ToString(type))
                                                          : Upper(ToString(type));
  }
}

std::string LabelledType(std::string_view label) { return "bergy_type(" + String(label) + ')'; }

std::string Constant(const Literal& value, const Type& type) {
  std::string text;
  if (value.is_null()) {
    text = "NULL";
  } else if (type.is_nested()) {
    text = NestedConstant(value.list(), type);
  } else if (type.kind == kTimestampNs || type.kind == kTimestampTzNs) {
    text = fmt::format("make_timestamp_ns('{}'::BIGINT)", value.integer());
  } else if (type.kind == kFixed || type.kind == kBinary || type.needs_v3()) {
    text = fmt::format("unhex('{}')", ToHex(value.bytes()));
  } else if (type.kind == kDate) {
    text = fmt::format("DATE '1970-01-01' + {}", value.integer());
  } else if (type.kind == kTimestamp || type.kind == kTimestampTz) {
    text =
        fmt::format("make_{}({}::BIGINT)", ToString(type), String(std::to_string(value.integer())));
  } else {
    text = String(ToText(value, type));
  }
  if (type.needs_v3()) return fmt::format("bergy_relabel({}, NULL::{})", text, TypeName(type));
  return fmt::format("CAST({} AS {})", text, TypeName(type));
}

std::string Cast(std::string_view value, std::string_view type_name, bool try_cast) {
  return fmt::format("bergy_cast({}, NULL::{}, '{}', '')", value, type_name,
                     try_cast ? "try" : "cast");
}

std::string Store(std::string_view value, const Field& column, bool by_name) {
  return fmt::format("bergy_cast({}, NULL::{}, '{}', {})", value, TypeName(column.type),
                     by_name ? "store by name" : "store", String(column.name));
}

std::string SortKey(std::string_view value, const Type& type, const Transform& transform) {
  // DuckDB sorts -0.0 as 0.0, and may then return the one for the other.
  if (transform.kind == Transform::Kind::kIdentity && !type.is_floating())
    return std::string(value);
  return fmt::format("bergy_sort_key({}, {})", value, String(ToString(transform)));
}

std::string Mark(size_t offset) { return fmt::format("{}{}*/", kMarkStart, offset); }

std::string_view WithoutMark(std::string_view sql) {
  return sql.starts_with(kMarkStart) ? sql.substr(sql.find("*/") + 2) : sql;
}

std::optional<size_t> FindMark(std::string_view sql, size_t position) {
  const size_t start = sql.rfind(kMarkStart, position);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = sql.substr(start + kMarkStart.size());
  const std::optional<int64_t> offset = ParseInteger(rest.substr(0, rest.find('*')));
  return offset ? std::optional<size_t>(*offset) : std::nullopt;
}

}  // namespace bergy::engine_sql
