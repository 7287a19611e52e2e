#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"

namespace bergy {

struct Type;

// One value. Its type is kept elsewhere, and types that promote share a representation:
//
//   int64_t      int, long, date (days), time and timestamps (micro- or nanoseconds)
//   double       float, double
//   Int128       decimal, unscaled
//   std::string  string, binary, fixed, uuid (16 big-endian bytes)
//   List         struct (its fields), list (its elements), map (key, value, key, value, ...)
class Literal {
 public:
  using List = std::vector<Literal>;

  Literal() = default;
  explicit Literal(bool value) : value_(value) {}
  Literal(int32_t value) : value_(int64_t{value}) {}
  Literal(int64_t value) : value_(value) {}
  Literal(double value) : value_(value) {}
  Literal(Int128 value) : value_(value) {}
  Literal(std::string value) : value_(std::move(value)) {}
  Literal(std::string_view value) : value_(std::string(value)) {}
  Literal(const char* value) : value_(std::string(value)) {}
  explicit Literal(List values) : value_(std::move(values)) {}

  template <typename T>
  Literal(const std::optional<T>& value) : Literal(value ? Literal(*value) : Literal()) {}

  bool is_null() const { return value_.index() == 0; }
  bool is_nan() const;

  // The value, if it has this representation.
  template <typename T>
  const T* If() const {
    return std::get_if<T>(&value_);
  }

  bool boolean() const { return std::get<bool>(value_); }
  int64_t integer() const { return std::get<int64_t>(value_); }
  double real() const { return std::get<double>(value_); }
  Int128 unscaled() const { return std::get<Int128>(value_); }
  const std::string& bytes() const { return std::get<std::string>(value_); }
  const List& list() const { return std::get<List>(value_); }

  // The spec's total order, and so the identity of partition values: null comes first, -0.0 before
  // 0.0, and NaN, which equals itself, last. Bytes compare unsigned.
  std::strong_ordering operator<=>(const Literal& other) const;
  bool operator==(const Literal& other) const { return (*this <=> other) == 0; }

 private:
  std::variant<std::monostate, bool, int64_t, double, Int128, std::string, List> value_;
};

// An integer that orders as the spec orders doubles.
int64_t TotalOrderKey(double value);

// SQL's order of two non-null values: the spec's, except that -0.0 equals 0.0.
std::strong_ordering CompareAsSql(const Literal& a, const Literal& b);

// The spec's binary form of a non-null primitive value, as used for bounds.
std::string ToBytes(const Literal& value, const Type& type);

// Decodes that form, which may be from before a promotion to `type`. Returns null for bytes that
// are no such value.
Literal FromBytes(std::string_view bytes, const Type& type);

// The fewest big-endian bytes that hold `unscaled`.
std::string ShortestDecimalBytes(Int128 unscaled);

// The fewest bytes that hold every decimal of this precision.
int DecimalSize(int precision);

Int128 PowerOfTen(int exponent);
std::string FormatDecimal(Int128 unscaled, int scale);

// Nothing if `text` is not a number, or cannot be held exactly.
std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale);

// The shortest digits that give the number back, laid out as Java does: 1.0, 1.0E10, NaN.
std::string FormatReal(double value, bool is_float);

// A primitive value for people: ISO 8601 for times, in UTC, and hex digits for bytes.
std::string ToText(const Literal& value, const Type& type);

// The least string or byte sequence, no longer than `prefix`, that is greater than all that start
// with `prefix`. There is none if every unit of it is the greatest possible.
std::optional<std::string> NextAfterPrefix(std::string prefix, bool is_utf8);

}  // namespace bergy
