#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal_text.h"
#include "iceberg/spec/type.h"

// Spark's types, and its rules for mixing them in ANSI mode.
namespace bergy::spark {

// The fields of an interval.
enum class Unit : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

// A value is a Literal, as for the table's types. Among the others, kMonths and kDuration (in
// microseconds) are integers, kCalendar is a list of months, days and microseconds, and a variant
// is its encoding.
struct DataType {
  // Numbers, and then dates and timestamps, are in the order in which they widen.
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kByte,
    kShort,
    kInt,
    kLong,
    kFloat,
    kDouble,
    kDecimal,
    kString,
    kBinary,
    kDate,
    kLocal,    // TIMESTAMP_NTZ
    kInstant,  // TIMESTAMP
    kLocalNs,
    kInstantNs,
    kTime,
    kMonths,
    kDuration,
    kCalendar,
    kUuid,
    kVariant,
    kSpatial,
    kArray,
    kMap,
    kStruct,
  };

  Kind kind = Kind::kNull;
  int precision = 0;
  int scale = 0;
  Unit first = Unit::kYear;  // of kMonths and kDuration
  Unit last = Unit::kYear;
  std::vector<DataType> children;  // an array's element; a map's key and value; a struct's fields
  std::vector<std::string> names;  // of those fields; or the one name of a spatial type

  // These describe a column or a field that has the type, and play no part in ==.
  bool nullable = true;
  int length = 0;  // of a kBinary that a table keeps as FIXED
  std::string comment;
  std::string metadata;  // what else a DataFrame's field says of itself, as a JSON object

  bool is_integral() const { return kind >= Kind::kByte && kind <= Kind::kLong; }
  bool is_floating() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool is_numeric() const { return kind >= Kind::kByte && kind <= Kind::kDecimal; }
  bool is_datetime() const { return kind >= Kind::kDate && kind <= Kind::kInstantNs; }
  bool is_zoned() const { return kind == Kind::kInstant || kind == Kind::kInstantNs; }
  bool is_nanoseconds() const { return kind == Kind::kLocalNs || kind == Kind::kInstantNs; }
  bool is_interval() const { return kind >= Kind::kMonths && kind <= Kind::kCalendar; }
  bool is_nested() const { return kind >= Kind::kArray; }

  bool operator==(const DataType& other) const {
    return kind == other.kind && precision == other.precision && scale == other.scale &&
           first == other.first && last == other.last && children == other.children &&
           names == other.names;
  }
};

using Kind = DataType::Kind;

DataType DecimalOf(int precision, int scale);
DataType IntervalOf(Unit first, Unit last);
DataType ArrayOf(DataType element);
DataType MapOf(DataType key, DataType value);
DataType StructOf(std::vector<std::string> names, std::vector<DataType> fields);

// As typeof gives it.
std::string ToString(const DataType& type);
std::string_view ToString(Unit unit);

// The inverse of ToString, for all but decimals and nested types.
std::optional<DataType> SimpleTypeNamed(std::string_view name);

// The table's type for a primitive one, if there is one.
std::optional<Type> ToTableType(const DataType& type);

// The decimal type that holds all values of a number's type.
DataType AsDecimal(const DataType& type);

// The type that both are cast to where they meet, as in CASE, UNION or a comparison.
std::optional<DataType> Wider(const DataType& a, const DataType& b);

// The same for many. Throws kInvalid if there is none.
DataType Widest(const std::vector<DataType>& types);

// Whether CAST takes values of the one type to the other, and whether a function does unasked.
bool CanCast(const DataType& from, const DataType& to);
bool CanCoerce(const DataType& from, const DataType& to);

}  // namespace bergy::spark
