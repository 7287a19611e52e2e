#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/scanner.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/cast.h"
#include "spark/types/numbers.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

template <double (*Apply)(double)>
Literal Of(Call& call) {
  return Apply(call.real(0));
}

template <double (*Apply)(double)>
Literal OneOver(Call& call) {
  return 1 / Apply(call.real(0));
}

// NULL at or below `Least`, as in Hive.
template <double (*Apply)(double), int Least = 0>
Literal Logarithm(Call& call) {
  return call.real(0) <= Least ? Literal() : Apply(call.real(0));
}

double Log2(double x) { return std::log(x) / std::numbers::ln2; }
double Sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
double Degrees(double x) { return x * (180 / std::numbers::pi); }
double Radians(double x) { return x * (std::numbers::pi / 180); }

Literal LogarithmTo(Call& call) {
  if (call.real(0) <= 0 || call.real(1) <= 0) return {};
  return std::log(call.real(1)) / std::log(call.real(0));
}

// Java differs from C where the base is 1 or -1.
Literal Power(Call& call) {
  if (std::abs(call.real(0)) == 1 && !std::isfinite(call.real(1))) return std::nan("");
  return std::pow(call.real(0), call.real(1));
}

Literal Factorial(Call& call) {
  if (call.integer(0) < 0 || call.integer(0) > 20) return {};
  int64_t product = 1;
  for (int64_t i = 2; i <= call.integer(0); ++i) product *= i;
  return product;
}

// Far enough either way that more makes no difference.
int Places(const Literal& places) {
  return places.is_null() ? 0 : static_cast<int>(std::clamp<int64_t>(places.integer(), -999, 999));
}

void RoundedType(Binding& call) {
  const int places = call.types.size() > 1 ? Places(call.RequiredConstant(1)) : 0;
  if (call.result.kind != kDecimal) return;
  const int whole = call.result.precision - call.result.scale + 1;
  const int scale = std::clamp(places, 0, call.result.scale);
  call.result = DecimalOf(std::max(whole, 1 - places) + scale, scale);
}

template <Rounding How>
Literal Round(Call& call) {
  const int places = call.size() > 1 ? Places(call.values[1]) : 0;
  const bool is_real = call.types[0].is_floating();
  if (is_real && !std::isfinite(call.real(0))) return call.values[0];
  Decimal value =
      is_real ? ShortestDecimal(call.real(0)) : ExactValue(call.values[0], call.types[0]);
  if (places < value.scale) value = {*Rescale(value, places, How), places};
  if (is_real) return ToReal(value, call.result.kind == kFloat);
  return Checked(Rescale(value, call.result.scale), call.result);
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
Literal Whole(Call& call) {
  if (call.result.kind == kDecimal) return Round<How>(call);
  const double whole = How == Rounding::kFloor ? std::floor(call.real(0)) : std::ceil(call.real(0));
  if (std::isnan(whole)) return 0;
  return TryCast(whole, {kDouble}, {kLong}, call.zone).value_or(whole < 0 ? INT64_MIN : INT64_MAX);
}

void PlacesType(Binding& call) {
  if (call.given[1].type.kind != kInt || call.Constant(1).value_or(Literal()).is_null())
    RefuseLikeSpark(
        Invalid("the scale of {} must be a constant int", call.name).As("NON_FOLDABLE_ARGUMENT"));
  call.result = call.types[0];
  RoundedType(call);
}

std::optional<int64_t> WidthBucket(double value, double from, double to, int64_t count) {
  if (count <= 0 || count == INT64_MAX || std::isnan(value) || from == to || !std::isfinite(from) ||
      !std::isfinite(to)) {
    return {};
  }
  if (from < to ? value < from : value > from) return 0;
  if (from < to ? value >= to : value <= to) return count + 1;
  return static_cast<int64_t>(static_cast<double>(count) * (value - from) / (to - from)) + 1;
}

// Digits are read up to the first that is not one. A negative base gives a signed result.
Literal ConvertBase(Call& call) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const int64_t from = call.integer(1);
  const int64_t to = std::abs(call.integer(2));
  const std::string upper = Upper(call.text(0));
  Scanner in{upper};
  in.While(" ");
  if (in.done() || std::min(from, to) < 2 || std::max(from, to) > 36) return {};
  bool negative = in.Accept("-");
  uint64_t value = 0;
  for (const char digit : in.While(kDigits.substr(0, from))) {
    if (__builtin_mul_overflow(value, from, &value) ||
        __builtin_add_overflow(value, kDigits.find(digit), &value)) {
      throw Invalid("overflow: conv takes numbers of up to 64 bits").As("ARITHMETIC_OVERFLOW");
    }
  }
  const bool is_high = static_cast<int64_t>(value) < 0;
  if (call.integer(2) > 0) {
    if (negative) value = is_high ? UINT64_MAX : -value;
    negative = false;
  } else if (is_high) {
    value = -value;
    negative = true;
  }
  std::string text;
  do {
    text.insert(text.begin(), kDigits[value % to]);
  } while ((value /= to) != 0);
  return negative ? '-' + text : text;
}

constexpr std::string_view kReal = "double -> double";
constexpr std::string_view kTwoReals = "double, double -> double";

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"round", "N, int? -> N", Round<Rounding::kHalfUp>, "", RoundedType},
    {"bround", "N, int? -> N", Round<Rounding::kHalfEven>, "", RoundedType},
    {"floor", "N -> bigint", Whole<Rounding::kFloor>, "", WholeType},
    {"ceil ceiling", "N -> bigint", Whole<Rounding::kCeiling>, "", WholeType},
    {"floor", "decimal, int -> decimal", Round<Rounding::kFloor>, "", PlacesType},
    {"ceil ceiling", "decimal, int -> decimal", Round<Rounding::kCeiling>, "", PlacesType},
    {"rint", kReal, Of<std::nearbyint>},
    Typed<Sign>("sign signum", "double -> double; L -> double"),
    {"sqrt", kReal, Of<std::sqrt>},
    {"cbrt", kReal, [](Call& call) -> Literal { return static_cast<double>(cbrtl(call.real(0))); }},
    {"exp", kReal, Of<std::exp>},
    {"expm1", kReal, Of<std::expm1>},
    {"ln log", kReal, Logarithm<std::log>},
    {"log", kTwoReals, LogarithmTo},
    {"log2", kReal, Logarithm<Log2>},
    {"log10", kReal, Logarithm<std::log10>},
    {"log1p", kReal, Logarithm<std::log1p, -1>},
    {"pow power", kTwoReals, Power},
    {"hypot", kTwoReals, [](Call& call) -> Literal { return std::hypot(call.real(0), call.real(1)); }},
    {"sin", kReal, Of<std::sin>},
    {"cos", kReal, Of<std::cos>},
    {"tan", kReal, Of<std::tan>},
    {"csc", kReal, OneOver<std::sin>},
    {"sec", kReal, OneOver<std::cos>},
    {"cot", kReal, OneOver<std::tan>},
    {"asin", kReal, Of<std::asin>},
    {"acos", kReal, Of<std::acos>},
    {"atan", kReal, Of<std::atan>},
    {"atan2", kTwoReals, [](Call& call) -> Literal { return std::atan2(call.real(0) + 0.0, call.real(1) + 0.0); }},
    {"sinh", kReal, Of<std::sinh>},
    {"cosh", kReal, Of<std::cosh>},
    {"tanh", kReal, Of<std::tanh>},
    {"asinh", kReal, Of<std::asinh>},
    {"acosh", kReal, Of<std::acosh>},
    {"atanh", kReal, Of<std::atanh>},
    {"degrees", kReal, Of<Degrees>},
    {"radians", kReal, Of<Radians>},
    {"e", " -> double", [](Call&) -> Literal { return std::numbers::e; }},
    {"pi", " -> double", [](Call&) -> Literal { return std::numbers::pi; }},
    {"factorial", "int -> bigint", Factorial},
    Typed<WidthBucket>("width_bucket", "double, double, double, bigint -> bigint; L, L, L, bigint -> bigint"),
    {"conv", "string, int, int -> string", ConvertBase},
    {"bin", "bigint -> string", [](Call& call) -> Literal { return fmt::format("{:b}", static_cast<uint64_t>(call.integer(0))); }},
});
// clang-format on

}  // namespace

std::span<const Function> Mathematics() { return kFunctions; }

}  // namespace bergy::spark
