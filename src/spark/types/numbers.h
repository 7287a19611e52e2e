#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"
#include "spark/types/data_type.h"

// Exact arithmetic, and numbers in text. Nothing means that a result has more than 38 digits, or
// that text is no such number.
namespace bergy::spark {

enum class Rounding : uint8_t { kHalfUp, kHalfEven, kFloor, kCeiling, kDown };

// unscaled * 10^-scale
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

// These give the unscaled result at `scale`, and all but Rescale round halves away from zero.
std::optional<Int128> Rescale(Decimal value, int scale, Rounding rounding = Rounding::kHalfUp);
std::optional<Int128> Add(Decimal a, Decimal b, int scale);
std::optional<Int128> Multiply(Decimal a, Decimal b, int scale);
std::optional<Int128> Divide(Decimal a, Decimal b, int scale,
                             Rounding rounding = Rounding::kHalfUp);
std::optional<Int128> Remainder(Decimal a, Decimal b, int scale);
std::optional<Int128> ReadDecimal(std::string_view text, int scale);

// The shortest digits that give a finite number back.
Decimal ShortestDecimal(double value);
double ToReal(Decimal value, bool is_float = false);

// As Java reads them, with a suffix or in hex too, and Spark's words for infinity and NaN.
std::optional<double> ReadReal(std::string_view text, bool is_float = false);

// A whole number or an unscaled decimal as a value of an exact type, if it fits.
std::optional<Literal> Fitted(std::optional<Int128> value, const DataType& type);

// The same, and throws kInvalid if it does not.
Literal Checked(std::optional<Int128> value, const DataType& type);
int64_t CheckedLong(Int128 value);

// A value of an integral or decimal type.
Decimal ExactValue(const Literal& value, const DataType& type);

Error DivisionByZero();
Error RemainderByZero();

// Without the white space and control characters at either end.
std::string_view TrimAll(std::string_view text);

}  // namespace bergy::spark
