#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

#include "base/scanner.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/numbers.h"
#include "spark/types/rounding.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

template <double (*Apply)(double)>
double Of(double x) noexcept {
  return Apply(x);
}

template <double (*Apply)(double)>
double OneOver(double x) noexcept {
  return 1 / Apply(x);
}

// NULL at or below `Least`, as in Hive.
template <double (*Apply)(double), int Least = 0>
std::optional<double> Logarithm(double x) noexcept {
  return x <= Least ? std::nullopt : std::optional(Apply(x));
}

double Log2(double x) { return std::log(x) / std::numbers::ln2; }
double Degrees(double x) noexcept { return x * (180 / std::numbers::pi); }
double Radians(double x) noexcept { return x * (std::numbers::pi / 180); }
double Hypotenuse(double x, double y) noexcept { return std::hypot(x, y); }
double Angle(double y, double x) noexcept { return std::atan2(y + 0.0, x + 0.0); }

double Sign(double x) noexcept { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }

// The library's root of a double may miss that of a cube, and its wider one is slow. One of
// Newton's steps is as good as that, unless it ends very near the middle of two doubles.
double CubeRoot(double x) noexcept {
  const long double near = std::cbrt(x);
  const long double root = near - (near * near * near - x) / (3 * near * near);
  const auto below = static_cast<double>(root * (1 - 0x1p-60L));
  return below == static_cast<double>(root * (1 + 0x1p-60L)) ? below
                                                             : static_cast<double>(cbrtl(x));
}

std::optional<double> LogarithmTo(double base, double x) noexcept {
  if (base <= 0 || x <= 0) return {};
  return std::log(x) / std::log(base);
}

// Java differs from C where the base is 1 or -1.
double Power(double base, double exponent) noexcept {
  if (std::abs(base) == 1 && !std::isfinite(exponent)) return std::nan("");
  return std::pow(base, exponent);
}

std::optional<int64_t> Factorial(int32_t count) noexcept {
  static constexpr auto kProducts = [] {
    std::array<int64_t, 21> products{1};
    for (int64_t i = 1; i < std::ssize(products); ++i) products[i] = products[i - 1] * i;
    return products;
  }();
  if (count < 0 || count >= std::ssize(kProducts)) return {};
  return kProducts[count];
}

// Far enough either way that more makes no difference.
int Places(int64_t places) { return static_cast<int>(std::clamp<int64_t>(places, -999, 999)); }

void RoundedType(Binding& call) {
  const Literal given = call.types.size() > 1 ? call.RequiredConstant(1) : Literal();
  const int places = given.is_null() ? 0 : Places(given.integer());
  if (call.result.kind != kDecimal) return;
  const int whole = call.result.precision - call.result.scale + 1;
  const int scale = std::clamp(places, 0, call.result.scale);
  call.result = DecimalOf(std::max(whole, 1 - places) + scale, scale);
}

template <Rounding How>
double RoundReal(double value, std::optional<int32_t> given, Call& call) {
  const int places = given.value_or(0);
  const bool is_float = call.result.kind == kFloat;
  if (std::optional<int64_t> quick = QuickRound<How>(value, places)) [[likely]] {
    return is_float ? ToReal({*quick, places}, true)
                    : static_cast<double>(*quick) / kRealPowers[places];
  }
  if (!std::isfinite(value)) return value;
  Decimal digits = ShortestDecimal(value);
  if (places < digits.scale) digits = {*Rescale(digits, Places(places), How), Places(places)};
  return ToReal(digits, is_float);
}

template <Rounding How, typename Unscaled>
[[gnu::always_inline]] inline Unscaled RoundExact(Unscaled unscaled, std::optional<int32_t> given,
                                                  Call& call) {
  const int places = Places(given.value_or(0));
  Decimal value{unscaled, call.types[0].scale};
  if (places < value.scale) value = {*QuickRescale(value, places, How), places};
  if (value.scale != call.result.scale)
    return static_cast<Unscaled>(Fitting(Rescale(value, call.result.scale), call.result));
  return static_cast<Unscaled>(Fitting(value.unscaled, call.result));
}

template <Rounding How>
void RoundExacts(Batch& batch) {
  std::max(batch.call.types[0].precision, batch.call.result.precision) <= kLongDigits
      ? RunRows<RoundExact<How, int64_t>>(batch)
      : RunRows<RoundExact<How, Int128>>(batch);
}

template <Rounding How>
void Round(Batch& batch) {
  batch.call.result.is_floating() ? RunRows<RoundReal<How>>(batch) : RoundExacts<How>(batch);
}

void WholeType(Binding& call) {
  const DataType& type = call.types[0];
  if (type.kind == kDecimal) {
    call.result = type.scale == 0 ? type : DecimalOf(type.precision - type.scale + 1, 0);
  } else if (type.is_integral()) {
    call.shortcut = kFirstArgument;
  }
}

// A double that is out of range gives the nearest bigint.
template <Rounding How>
int64_t WholeOfReal(double value) {
  if (!(std::abs(value) < 0x1p63)) return std::isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
  const auto whole = static_cast<int64_t>(value);
  if (How == Rounding::kFloor) return whole - (value < static_cast<double>(whole) ? 1 : 0);
  return whole + (value > static_cast<double>(whole) ? 1 : 0);
}

template <Rounding How>
void Whole(Batch& batch) {
  batch.call.result.kind == kDecimal ? RoundExacts<How>(batch) : RunRows<WholeOfReal<How>>(batch);
}

void PlacesType(Binding& call) {
  if (call.given[1].type.kind != kInt || call.Constant(1).value_or(Literal()).is_null())
    RefuseLikeSpark(
        Invalid("the scale of {} must be a constant int", call.name).As("NON_FOLDABLE_ARGUMENT"));
  call.result = call.types[0];
  RoundedType(call);
}

std::optional<int64_t> WidthBucket(double value, double from, double to, int64_t count) noexcept {
  if (count <= 0 || count == INT64_MAX || std::isnan(value) || from == to || !std::isfinite(from) ||
      !std::isfinite(to)) {
    return {};
  }
  if (from < to ? value < from : value > from) return 0;
  if (from < to ? value >= to : value <= to) return count + 1;
  return static_cast<int64_t>(static_cast<double>(count) * (value - from) / (to - from)) + 1;
}

// In any letter case. What is no digit is too large for any base.
int64_t DigitValue(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : INT64_MAX;
}

// Digits are read up to the first that is not one. A negative base gives a signed result.
std::optional<std::string_view> ConvertBase(std::string_view text, int64_t from, int64_t signed_to,
                                            TextWriter& out) {
  const int64_t to = std::abs(signed_to);
  Scanner in{text};
  while (in.Accept(" ")) continue;
  if (in.done() || std::min(from, to) < 2 || std::max(from, to) > 36) return {};
  bool negative = in.Accept("-");
  uint64_t value = 0;
  for (const char c : in.rest) {
    const int64_t digit = DigitValue(c);
    if (digit >= from) break;
    if (__builtin_mul_overflow(value, from, &value) || __builtin_add_overflow(value, digit, &value))
      throw Invalid("overflow: conv takes numbers of up to 64 bits").As("ARITHMETIC_OVERFLOW");
  }
  const bool is_high = static_cast<int64_t>(value) < 0;
  if (signed_to > 0) {
    if (negative) value = is_high ? UINT64_MAX : -value;
    negative = false;
  } else if (is_high) {
    value = -value;
    negative = true;
  }
  if (negative) out += '-';
  char* first = out.Reserve(64);
  char* end = std::to_chars(first, first + 64, value, static_cast<int>(to)).ptr;
  for (char& c : std::span(first, end)) c = static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c);
  out.EndAt(end);
  return out;
}

std::string_view BinaryDigits(int64_t value, TextWriter& out) {
  char* first = out.Reserve(64);
  out.EndAt(std::to_chars(first, first + 64, static_cast<uint64_t>(value), 2).ptr);
  return out;
}

constexpr std::string_view kReal = "double -> double";
constexpr std::string_view kTwoReals = "double, double -> double";

// clang-format off
constexpr auto kMathematics = std::to_array<Function>({
    Typed<Round<Rounding::kHalfUp>>("round", "N, int? -> N", {.refine = RoundedType}),
    Typed<Round<Rounding::kHalfEven>>("bround", "N, int? -> N", {.refine = RoundedType}),
    Typed<Whole<Rounding::kFloor>>("floor", "N -> bigint", {.refine = WholeType}),
    Typed<Whole<Rounding::kCeiling>>("ceil ceiling", "N -> bigint", {.refine = WholeType}),
    Typed<RoundExacts<Rounding::kFloor>>("floor", "decimal, int -> decimal", {.refine = PlacesType}),
    Typed<RoundExacts<Rounding::kCeiling>>("ceil ceiling", "decimal, int -> decimal", {.refine = PlacesType}),
    Typed<Of<std::nearbyint>>("rint", kReal),
    Typed<Sign>("sign signum", "double -> double; L -> double"),
    Typed<Of<std::sqrt>>("sqrt", kReal),
    Typed<CubeRoot>("cbrt", kReal),
    Typed<Of<std::exp>>("exp", kReal),
    Typed<Of<std::expm1>>("expm1", kReal),
    Typed<Logarithm<std::log>>("ln log", kReal),
    Typed<LogarithmTo>("log", kTwoReals),
    Typed<Logarithm<Log2>>("log2", kReal),
    Typed<Logarithm<std::log10>>("log10", kReal),
    Typed<Logarithm<std::log1p, -1>>("log1p", kReal),
    Typed<Power>("pow power", kTwoReals),
    Typed<Hypotenuse>("hypot", kTwoReals),
    Typed<Of<std::sin>>("sin", kReal),
    Typed<Of<std::cos>>("cos", kReal),
    Typed<Of<std::tan>>("tan", kReal),
    Typed<OneOver<std::sin>>("csc", kReal),
    Typed<OneOver<std::cos>>("sec", kReal),
    Typed<OneOver<std::tan>>("cot", kReal),
    Typed<Of<std::asin>>("asin", kReal),
    Typed<Of<std::acos>>("acos", kReal),
    Typed<Of<std::atan>>("atan", kReal),
    Typed<Angle>("atan2", kTwoReals),
    Typed<Of<std::sinh>>("sinh", kReal),
    Typed<Of<std::cosh>>("cosh", kReal),
    Typed<Of<std::tanh>>("tanh", kReal),
    Typed<Of<std::asinh>>("asinh", kReal),
    Typed<Of<std::acosh>>("acosh", kReal),
    Typed<Of<std::atanh>>("atanh", kReal),
    Typed<Degrees>("degrees", kReal),
    Typed<Radians>("radians", kReal),
    {"e", " -> double", [](Call&) -> Literal { return std::numbers::e; }},
    {"pi", " -> double", [](Call&) -> Literal { return std::numbers::pi; }},
    Typed<Factorial>("factorial", "int -> bigint"),
    Typed<WidthBucket>("width_bucket", "double, double, double, bigint -> bigint; L, L, L, bigint -> bigint"),
    Typed<ConvertBase>("conv", "string, int, int -> string"),
    Typed<BinaryDigits>("bin", "bigint -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> Mathematics() { return kMathematics; }

}  // namespace bergy::spark
