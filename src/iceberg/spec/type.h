#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/ids.h"
#include "iceberg/spec/literal.h"

namespace bergy {

struct Field;

struct Type {
  enum class Kind : uint8_t {
    kBoolean,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kDecimal,
    kDate,
    kTime,
    kTimestamp,
    kTimestampTz,
    kString,
    kUuid,
    kFixed,
    kBinary,
    kStruct,
    kList,
    kMap,
    // From format version 3.
    kTimestampNs,
    kTimestampTzNs,
    kUnknown,
    kVariant,
    kGeometry,
    kGeography,
  };

  Kind kind = Kind::kStruct;
  int32_t width = 0;          // a decimal's precision, or the length of a fixed
  int32_t scale = 0;          // of a decimal
  std::string parameters;     // of a geometry or geography, as written, with their parentheses
  std::vector<Field> fields;  // a struct's fields; a list's element; a map's key and value
  Extras extras;

  bool is_nested() const {
    return kind == Kind::kStruct || kind == Kind::kList || kind == Kind::kMap;
  }
  bool is_floating() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool is_bytes() const { return kind >= Kind::kString && kind <= Kind::kBinary; }
  // An integer, or a date or time, which is a count of some unit.
  bool is_counted() const {
    return kind == Kind::kInt || kind == Kind::kLong ||
           (kind >= Kind::kDate && kind <= Kind::kTimestampTz) || kind == Kind::kTimestampNs ||
           kind == Kind::kTimestampTzNs;
  }
  bool needs_v3() const { return kind >= Kind::kTimestampNs; }

  bool operator==(const Type& other) const;
};

struct Field {
  FieldId id{};
  std::string name;
  Type type;
  bool required = false;
  std::string doc;
  // For rows written before the field existed, and for writes that leave it out. Both are the
  // spec's JSON, or empty for null; see InitialDefault and WriteDefault.
  std::string initial_default;
  std::string write_default;
  Extras extras;

  bool operator==(const Field&) const = default;
};

// These check their arguments. Nested types start with no field ids: see AssignIds.
Type DecimalType(int64_t precision, int64_t scale);
Type FixedType(int64_t length);
Type StructType(std::vector<Field> fields);
Type ListType(Type element);
Type MapType(Type key, Type value);

// The spec's name for a type, such as "decimal(9, 2)".
std::string ToString(const Type& type);

// The inverse of ToString, for all but nested types.
Type ParseTypeName(std::string_view name);

// Whether a column may change from `from` to the different type `to` without rewriting data.
bool CanPromote(const Type& from, const Type& to, int format_version);

}  // namespace bergy
