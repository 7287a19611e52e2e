#include "spark/types/numbers.h"

#include <arrow/util/basic_decimal.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/decimal_text.h"
#include "base/text.h"
#include "spark/types/rounding.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Wide = arrow::BasicDecimal256;

constexpr int kMostWideDigits = 76;

Int128 Abs(Int128 value) { return value < 0 ? -value : value; }

std::optional<Int128> Within38(Int128 value) {
  return Abs(value) < Ten(kMostDigits) ? std::optional(value) : std::nullopt;
}

std::optional<Int128> Product(Int128 a, Int128 b) {
  if (IsLong(a) && IsLong(b)) return Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b);
  Int128 product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : Within38(product);
}

std::optional<Int128> ScaledUp(Int128 value, int digits) {
  if (value == 0) return 0;
  return digits > kMostDigits ? std::nullopt : Product(value, Ten(digits));
}

// Only what overflows 128 bits comes to these, since Arrow is slow to load.
Wide Widen(Int128 value, int digits = 0) {
  const arrow::BasicDecimal128 halves(static_cast<int64_t>(value >> 64),
                                      static_cast<uint64_t>(value));
  return Wide(halves).IncreaseScaleBy(digits);
}

std::optional<Int128> Narrow(const Wide& value) {
  if (!value.FitsInPrecision(kMostDigits)) return std::nullopt;
  const auto& words = value.little_endian_array();
  return static_cast<Int128>(UInt128{words[1]} << 64 | words[0]);
}

std::optional<Int128> Narrow(const Wide& value, int from_scale, int scale) {
  return Narrow(from_scale > scale ? value.ReduceScaleBy(from_scale - scale)
                                   : value.IncreaseScaleBy(scale - from_scale));
}

std::optional<double> ParseReal(std::string_view text, std::chars_format format, bool is_float) {
  if (text.empty() || text[0] == '-' || text[0] == 'i' || text[0] == 'I') return std::nullopt;
  double wide = 0;
  float narrow = 0;
  const auto [end, failure] = is_float ? std::from_chars(text.begin(), text.end(), narrow, format)
                                       : std::from_chars(text.begin(), text.end(), wide, format);
  if (end != text.end() || std::isnan(is_float ? narrow : wide)) return std::nullopt;
  if (failure == std::errc()) return is_float ? narrow : wide;
  long double far = 0;
  const bool is_tiny = std::from_chars(text.begin(), text.end(), far, format).ec == std::errc()
                           ? far < 1
                           : text.find('-') != std::string_view::npos;
  return is_tiny ? 0 : std::numeric_limits<double>::infinity();
}

bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

}  // namespace

std::optional<Int128> Rescale(Decimal value, int scale, Rounding rounding) {
  const int dropped = value.scale - scale;
  if (dropped <= 0) return ScaledUp(value.unscaled, -dropped);
  if (dropped <= kMostDigits) return Quotient(value.unscaled, Ten(dropped), rounding);
  return Quotient(std::clamp<Int128>(value.unscaled, -1, 1), 10, rounding);
}

std::optional<Int128> Add(Decimal a, Decimal b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const std::optional<Int128> left = Rescale(a, common);
  const std::optional<Int128> right = Rescale(b, common);
  if (Int128 sum = 0; left && right && !__builtin_add_overflow(*left, *right, &sum))
    return Rescale({sum, common}, scale);
  return Narrow(Widen(a.unscaled, common - a.scale) + Widen(b.unscaled, common - b.scale), common,
                scale);
}

std::optional<Int128> Multiply(Decimal a, Decimal b, int scale) {
  if (const auto product = Product(a.unscaled, b.unscaled))
    return Rescale({*product, a.scale + b.scale}, scale);
  if (scale >= a.scale + b.scale) return std::nullopt;
  return Narrow(Widen(a.unscaled) * Widen(b.unscaled), a.scale + b.scale, scale);
}

std::optional<Int128> Divide(Decimal a, Decimal b, int scale, Rounding rounding) {
  if (b.unscaled == 0) throw DivisionByZero();
  const int shift = scale - a.scale + b.scale;
  const std::optional<Int128> dividend = ScaledUp(a.unscaled, std::max(shift, 0));
  const std::optional<Int128> divisor = ScaledUp(b.unscaled, std::max(-shift, 0));
  if (dividend && divisor) return Quotient(*dividend, *divisor, rounding);
  // A dividend of more than 76 digits gives a quotient of more than 38.
  if (shift > kMostDigits && Abs(a.unscaled) >= Ten(std::max(kMostWideDigits - shift, 0)))
    return std::nullopt;
  const Wide below = Widen(Abs(b.unscaled), std::max(-shift, 0));
  const Wide half = rounding == Rounding::kDown ? Wide() : below / 2;
  const auto size = Narrow((Widen(Abs(a.unscaled), std::max(shift, 0)) + half) / below);
  return size && (a.unscaled < 0) != (b.unscaled < 0) ? -*size : size;
}

std::optional<Int128> Remainder(Decimal a, Decimal b, int scale) {
  if (b.unscaled == 0) throw RemainderByZero();
  const int common = std::max(a.scale, b.scale);
  const std::optional<Int128> left = Rescale(a, common);
  const std::optional<Int128> right = Rescale(b, common);
  if (left && right) return Rescale({*left % *right, common}, scale);
  const Wide above = Widen(a.unscaled, common - a.scale);
  const Wide below = Widen(b.unscaled, common - b.scale);
  return Narrow(above + -(above / below * below), common, scale);
}

std::optional<Int128> ReadDecimal(std::string_view text, int scale) {
  const std::optional<ScaledNumber> number = ParseScaled(text, scale);
  return number ? std::optional(number->unscaled) : std::nullopt;
}

Decimal ShortestDecimal(double value) {
  std::array<char, 32> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  int64_t digits = 0;
  int count = 0;
  size_t e = text.starts_with('-') ? 1 : 0;
  for (; e < text.size() && text[e] != 'e'; ++e) {
    if (text[e] == '.') continue;
    digits = digits * 10 + (text[e] - '0');
    ++count;
  }
  if (e == text.size()) return {};
  const auto exponent = static_cast<int>(ParseInteger(text.substr(e + 1)).value_or(0));
  return {value < 0 ? -digits : digits, count - 1 - exponent};
}

double ToReal(Decimal value, bool is_float) {
  // Where both operands are exact, the one rounding is the right one.
  const int places = std::abs(value.scale);
  const auto scaled = [&]<typename Real>(Real power) -> double {
    const auto digits = static_cast<Real>(static_cast<int64_t>(value.unscaled));
    return value.scale < 0 ? digits * power : digits / power;
  };
  const int bits = is_float ? 24 : 53;
  if (places <= (is_float ? 10 : 22) &&
      (places == 0 ? IsLong(value.unscaled) : Abs(value.unscaled) < int64_t{1} << bits)) {
    return is_float ? scaled(static_cast<float>(kRealPowers[places])) : scaled(kRealPowers[places]);
  }
  return ReadReal(fmt::format("{}e{}", value.unscaled, -value.scale), is_float).value_or(0);
}

std::optional<double> ReadReal(std::string_view text, bool is_float) {
  // Most text is a plain number, which needs none of the tests below.
  if (double plain = 0; !is_float && !text.empty() && text.back() >= '0' && text.back() <= '9') {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), plain);
    if (failure == std::errc() && end == text.end()) return plain;
  }
  if (EqualsIgnoreCase(text, "nan")) return std::numeric_limits<double>::quiet_NaN();
  const double sign = TakeSign(text) ? -1 : 1;
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (EqualsIgnoreCase(text, "inf") || EqualsIgnoreCase(text, "infinity"))
    return sign * std::numeric_limits<double>::infinity();
  if (!text.empty() && std::string_view("dDfF").find(text.back()) != std::string_view::npos)
    text.remove_suffix(1);
  const bool is_hex = EqualsIgnoreCase(text.substr(0, 2), "0x");
  if (is_hex && text.find_first_of("pP") == std::string_view::npos) return std::nullopt;
  const std::optional<double> size =
      is_hex ? ParseReal(text.substr(2), std::chars_format::hex, is_float)
             : ParseReal(text, std::chars_format::general, is_float);
  return size ? std::optional(sign * *size) : std::nullopt;
}

std::optional<Literal> Fitted(std::optional<Int128> value, const DataType& type) {
  if (!value || !Fits(*value, type)) return std::nullopt;
  return type.kind == kDecimal ? Literal(*value) : Literal(static_cast<int64_t>(*value));
}

Literal Checked(std::optional<Int128> value, const DataType& type) {
  return *Fitted(Fitting(value, type), type);
}

void ThrowOverflow(const DataType& type) {
  throw Invalid("overflow: a result does not fit in {}", ToString(type))
      .As(type.kind == kDecimal ? "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
          : type.is_interval()  ? "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION"
                                : "ARITHMETIC_OVERFLOW");
}

int64_t CheckedLong(Int128 value) {
  if (value != static_cast<int64_t>(value))
    throw Invalid("overflow: a result is out of range").As("ARITHMETIC_OVERFLOW");
  return static_cast<int64_t>(value);
}

Decimal ExactValue(const Literal& value, const DataType& type) {
  return type.kind == kDecimal ? Decimal{value.unscaled(), type.scale} : Decimal{value.integer()};
}

Error DivisionByZero() {
  return Invalid("division by zero")
      .WithHint("try_divide(a, b) gives NULL instead")
      .As("DIVIDE_BY_ZERO");
}

Error RemainderByZero() {
  return DivisionByZero().WithHint("try_mod(a, b) gives NULL instead").As("REMAINDER_BY_ZERO");
}

std::string_view TrimAll(std::string_view text) {
  const auto blank = [](char c) { return static_cast<uint8_t>(c) <= ' ' || c == '\x7F'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace bergy::spark
