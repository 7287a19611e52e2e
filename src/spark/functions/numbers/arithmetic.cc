// The operators on numbers, and what every try_ form of them shares.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/types/numbers.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// When 38 digits are too few, those of the fraction give way, down to 6.
DataType Adjusted(int precision, int scale) {
  if (precision <= kMostDigits) return DecimalOf(precision, scale);
  return DecimalOf(kMostDigits, std::max(kMostDigits - (precision - scale), std::min(scale, 6)));
}

// Beside a decimal, each exact operand keeps its own digits. Returns whether that is so.
bool UsesDecimals(Binding& call) {
  if (call.types[0].kind != kDecimal) return false;
  for (size_t i = 0; i < 2; ++i) {
    const Argument& operand = call.given[i];
    if (operand.type.kind == kNull) continue;
    call.types[i] =
        operand.literal_digits > 0 ? DecimalOf(operand.literal_digits, 0) : AsDecimal(operand.type);
  }
  for (size_t i = 0; i < 2; ++i) {
    if (call.given[i].type.kind == kNull) call.types[i] = call.types[1 - i];
  }
  return true;
}

// A string beside a number is read as the widest number of that kind.
void Operands(Binding& call) {
  const DataType common = Widest({call.given[0].type, call.given[1].type});
  if (call.given[0].type.kind == kString && call.given[1].type.kind == kString) {
    RefuseLikeSpark(call.Mismatch()
                        .WithHint("CAST one of them to a number")
                        .As("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"));
  }
  if (common.is_numeric()) call.types = {call.result = common, common};
}

int Whole(const DataType& type) { return type.precision - type.scale; }

void SumType(Binding& call) {
  Operands(call);
  if (!UsesDecimals(call)) return;
  const int scale = std::max(call.types[0].scale, call.types[1].scale);
  call.result = Adjusted(std::max(Whole(call.types[0]), Whole(call.types[1])) + scale + 1, scale);
  call.shortcut = call.result.scale != scale ? ""
                  : call.shortcut == "+"     ? "bergy_decimal_add"
                                             : "bergy_decimal_subtract";
}

void ProductType(Binding& call) {
  Operands(call);
  if (!UsesDecimals(call)) return;
  const int scale = call.types[0].scale + call.types[1].scale;
  call.result = Adjusted(call.types[0].precision + call.types[1].precision + 1, scale);
  call.shortcut = call.result.scale == scale ? "bergy_decimal_multiply" : "";
}

void QuotientType(Binding& call) {
  Operands(call);
  if (!UsesDecimals(call)) {
    call.types = {call.result = {kDouble}, {kDouble}};
    return;
  }
  const int scale = std::max(6, call.types[0].scale + call.types[1].precision + 1);
  call.result = Adjusted(Whole(call.types[0]) + call.types[1].scale + scale, scale);
  call.shortcut = {};
}

// The engine gives NULL for a division by 0, and fails on the least integer's by -1.
void CheckDivisor(Binding& call) {
  const std::optional<Literal> divisor =
      call.types[1].is_integral() ? call.Constant(1) : std::nullopt;
  if (!divisor || divisor->is_null() || divisor->integer() <= 0) call.shortcut = {};
}

void RemainderType(Binding& call) {
  Operands(call);
  CheckDivisor(call);
  if (!UsesDecimals(call)) return;
  const int scale = std::max(call.types[0].scale, call.types[1].scale);
  call.result = Adjusted(std::min(Whole(call.types[0]), Whole(call.types[1])) + scale, scale);
}

void WholeQuotientType(Binding& call) {
  Operands(call);
  if (call.types[0].is_floating())
    throw call.Mismatch().As("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE");
  if (!UsesDecimals(call)) call.types = {{kLong}, {kLong}};
  call.result = {kLong};
  CheckDivisor(call);
}

Decimal Exact(const Call& call, size_t i) { return ExactValue(call.values[i], call.types[i]); }

Literal Real(const Call& call, double value) {
  return call.result.kind == kFloat ? double{static_cast<float>(value)} : value;
}

template <int Sign>
Literal Sum(Call& call) {
  if (call.result.is_floating()) return Real(call, call.real(0) + Sign * call.real(1));
  const Decimal right = Exact(call, 1);
  return Checked(Add(Exact(call, 0), {Sign * right.unscaled, right.scale}, call.result.scale),
                 call.result);
}

Literal Product(Call& call) {
  if (call.result.is_floating()) return Real(call, call.real(0) * call.real(1));
  return Checked(Multiply(Exact(call, 0), Exact(call, 1), call.result.scale), call.result);
}

Literal Quotient(Call& call) {
  if (call.result.is_floating() && call.real(1) == 0) throw DivisionByZero();
  if (call.result.is_floating()) return call.real(0) / call.real(1);
  return Checked(Divide(Exact(call, 0), Exact(call, 1), call.result.scale), call.result);
}

Literal WholeQuotient(Call& call) {
  return Checked(Divide(Exact(call, 0), Exact(call, 1), 0, Rounding::kDown), call.result);
}

template <bool Positive>
Literal Rest(Call& call) {
  if (call.result.is_floating()) {
    if (call.real(1) == 0) throw RemainderByZero();
    const double rest = std::fmod(call.real(0), call.real(1));
    if (!Positive || !(rest < 0)) return rest;
    return std::fmod(Real(call, rest + call.real(1)).real(), call.real(1));
  }
  const int scale = call.result.scale;
  std::optional<Int128> rest = Remainder(Exact(call, 0), Exact(call, 1), scale);
  if (Positive && rest < 0 && (call.result.kind == kInt || call.result.kind == kLong)) {
    // Spark lets the sum wrap round, where the divisor is near the least value.
    const Int128 sum = *rest + call.integer(1);
    const Int128 wrapped =
        call.result.kind == kInt ? static_cast<int32_t>(sum) : static_cast<int64_t>(sum);
    return static_cast<int64_t>(wrapped % call.integer(1));
  }
  if (Positive && rest < 0 && Exact(call, 1).unscaled > 0)
    rest = Add({*rest, scale}, Exact(call, 1), scale);
  return Checked(rest, call.result);
}

template <bool OnlyIfNegative>
Literal NegateInterval(Call& call) {
  const Int128 value = call.integer(0);
  return Checked(OnlyIfNegative && value > 0 ? value : -value, call.result);
}

// As in Java, a narrow integer is an int, and only the low bits of the distance count.
void ShiftType(Binding& call) {
  const bool is_long = call.given[0].type.kind == kLong;
  call.result = call.types[0] = {is_long ? kLong : kInt};
}

template <typename Narrow, typename Wide, bool Left>
Literal Shift(Call& call) {
  const auto shifted = [&]<typename T>(T value) {
    const int64_t distance = call.integer(1) & (sizeof(T) * 8 - 1);
    return int64_t{
        static_cast<std::make_signed_t<T>>(Left ? value << distance : value >> distance)};
  };
  return call.result.kind == kLong ? shifted(static_cast<Wide>(call.integer(0)))
                                   : shifted(static_cast<Narrow>(call.integer(0)));
}

Literal BitAt(Call& call) {
  const int64_t width = int64_t{8}
                        << (static_cast<int>(call.types[0].kind) - static_cast<int>(kByte));
  if (call.integer(1) < 0 || call.integer(1) >= width)
    throw Invalid("a {} has no bit {}", ToString(call.types[0]), call.integer(1))
        .As("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE");
  return call.integer(0) >> call.integer(1) & 1;
}

Literal CountBits(Call& call) {
  if (call.types[0].kind == kBoolean) return call.values[0].boolean() ? 1 : 0;
  return std::popcount(static_cast<uint64_t>(call.integer(0)));
}

constexpr std::string_view kTwoNumbers = "N, N -> N";
constexpr Nulls kTry = Nulls::kAlsoOnError;

// DateArithmetic has more rows for some of these names.
// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"+", kTwoNumbers, Sum<1>, "+", SumType},
    {"-", kTwoNumbers, Sum<-1>, "-", SumType},
    {"*", kTwoNumbers, Product, "*", ProductType},
    {"/", kTwoNumbers, Quotient, "bergy_divide", QuotientType},
    {"% mod", kTwoNumbers, Rest<false>, "%", RemainderType},
    {"div", kTwoNumbers, WholeQuotient, "//", WholeQuotientType},
    {"pmod", kTwoNumbers, Rest<true>, "", RemainderType},
    {"try_add", kTwoNumbers, Sum<1>, "", SumType, kTry},
    {"try_subtract", kTwoNumbers, Sum<-1>, "", SumType, kTry},
    {"try_multiply", kTwoNumbers, Product, "", ProductType, kTry},
    {"try_divide", kTwoNumbers, Quotient, "", QuotientType, kTry},
    {"try_mod", kTwoNumbers, Rest<false>, "", RemainderType, kTry},
    {"negative", "N -> N", nullptr, "-"},
    {"positive", "N -> N", nullptr, kFirstArgument},
    {"abs", "N -> N", nullptr, "abs"},
    {"&", "I, I -> I", nullptr, "&"},
    {"|", "I, I -> I", nullptr, "|"},
    {"^", "I, I -> I", nullptr, "xor"},
    {"~", "I -> I", nullptr, "~"},
    {"<< shiftleft", "N, int -> N", Shift<uint32_t, uint64_t, true>, "", ShiftType},
    {">> shiftright", "N, int -> N", Shift<int32_t, int64_t, false>, "", ShiftType},
    {">>> shiftrightunsigned", "N, int -> N", Shift<uint32_t, uint64_t, false>, "", ShiftType},
    {"bit_count", "I! -> int; boolean! -> int", CountBits},
    {"bit_get getbit", "I, int -> tinyint", BitAt},
    {"negative", "L -> L", NegateInterval<false>},
    {"positive", "L -> L", nullptr, kFirstArgument},
    {"abs", "L -> L", NegateInterval<true>},
});
// clang-format on

}  // namespace

std::span<const Function> Arithmetic() { return kFunctions; }

}  // namespace bergy::spark
