// The operators on numbers, and what every try_ form of them shares.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/numbers.h"
#include "spark/types/rounding.h"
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

int WholeDigits(const DataType& type) { return type.precision - type.scale; }

void SumType(Binding& call) {
  Operands(call);
  if (!UsesDecimals(call)) return;
  const int scale = std::max(call.types[0].scale, call.types[1].scale);
  call.result =
      Adjusted(std::max(WholeDigits(call.types[0]), WholeDigits(call.types[1])) + scale + 1, scale);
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
  call.result = Adjusted(WholeDigits(call.types[0]) + call.types[1].scale + scale, scale);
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
  call.result =
      Adjusted(std::min(WholeDigits(call.types[0]), WholeDigits(call.types[1])) + scale, scale);
}

void WholeQuotientType(Binding& call) {
  Operands(call);
  if (call.types[0].is_floating())
    throw call.Mismatch().As("DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE");
  if (!UsesDecimals(call)) call.types = {{kLong}, {kLong}};
  call.result = {kLong};
  CheckDivisor(call);
}

template <auto OfReals, auto OfIntegers, auto OfDecimals>
void ByOperands(Batch& batch) {
  const DataType& type = batch.call.types[0];
  if (type.is_floating()) return RunRows<OfReals>(batch);
  type.kind == kDecimal ? RunRows<OfDecimals>(batch) : RunRows<OfIntegers>(batch);
}

template <int Sign>
double RealSum(double a, double b) {
  return a + Sign * b;
}

template <int Sign>
int64_t IntegerSum(int64_t a, int64_t b, Call& call) {
  return static_cast<int64_t>(Fitting(a + Sign * Int128{b}, call.result));
}

template <int Sign>
Int128 DecimalSum(Decimal a, Decimal b, Call& call) {
  return Fitting(Add(a, {Sign * b.unscaled, b.scale}, call.result.scale), call.result);
}

template <int Sign>
constexpr auto kSum = ByOperands<RealSum<Sign>, IntegerSum<Sign>, DecimalSum<Sign>>;

double RealProduct(double a, double b) { return a * b; }

int64_t IntegerProduct(int64_t a, int64_t b, Call& call) {
  return static_cast<int64_t>(Fitting(Int128{a} * b, call.result));
}

Int128 DecimalProduct(Decimal a, Decimal b, Call& call) {
  if (!IsLong(a.unscaled) || !IsLong(b.unscaled))
    return Fitting(Multiply(a, b, call.result.scale), call.result);
  const Int128 exact = Int128{static_cast<int64_t>(a.unscaled)} * static_cast<int64_t>(b.unscaled);
  return Fitting(QuickRescale({exact, a.scale + b.scale}, call.result.scale), call.result);
}

constexpr auto kProduct = ByOperands<RealProduct, IntegerProduct, DecimalProduct>;

// A try_ function gives NULL for any error, but a divisor of 0 is too common to throw for.
template <bool Tries, Error (*Failure)()>
std::nullopt_t ByZero() {
  if (!Tries) throw Failure();
  return std::nullopt;
}

template <bool Tries>
std::optional<double> RealQuotient(double a, double b) {
  if (b == 0) return ByZero<Tries, DivisionByZero>();
  return a / b;
}

template <bool Tries, Rounding How>
[[gnu::always_inline]] inline std::optional<Int128> DecimalQuotient(Decimal a, Decimal b,
                                                                    Call& call) {
  if (b.unscaled == 0) return ByZero<Tries, DivisionByZero>();
  const int scale = call.result.scale;
  if (const int shift = scale - a.scale + b.scale;
      shift >= 0 && shift <= kLongDigits && IsLong(a.unscaled))
    return Fitting(Quotient(*QuickRescale({a.unscaled}, shift), b.unscaled, How), call.result);
  return Fitting(Divide(a, b, scale, How), call.result);
}

template <bool Tries>
void Quotients(Batch& batch) {
  if (batch.call.result.is_floating()) return RunRows<RealQuotient<Tries>>(batch);
  RunRows<DecimalQuotient<Tries, Rounding::kHalfUp>>(batch);
}

int64_t IntegerQuotient(int64_t a, int64_t b, Call& call) {
  if (b == 0) throw DivisionByZero();
  return b == -1 ? static_cast<int64_t>(Fitting(-Int128{a}, call.result)) : a / b;
}

void WholeQuotients(Batch& batch) {
  if (batch.call.types[0].kind != kDecimal) return RunRows<IntegerQuotient>(batch);
  RunRows<DecimalQuotient<false, Rounding::kDown>>(batch);
}

template <bool Positive, bool Tries>
std::optional<double> RealRest(double a, double b, Call& call) {
  if (b == 0) return ByZero<Tries, RemainderByZero>();
  const double rest = std::fmod(a, b);
  if (!Positive || !(rest < 0)) return rest;
  return std::fmod(call.result.kind == kFloat ? static_cast<float>(rest + b) : rest + b, b);
}

template <bool Positive, bool Tries>
[[gnu::always_inline]] inline std::optional<int64_t> IntegerRest(int64_t a, int64_t b, Call& call) {
  if (b == 0) return ByZero<Tries, RemainderByZero>();
  const int64_t rest = b == -1 ? 0 : a % b;
  if (!Positive) return rest;
  if (b > 0) return rest + (rest < 0 ? b : 0);
  if (rest >= 0 || call.result.kind < kInt) return rest;
  // Spark lets the sum wrap round, where the divisor is near the least value.
  const Int128 sum = Int128{rest} + b;
  return (call.result.kind == kInt ? static_cast<int32_t>(sum) : static_cast<int64_t>(sum)) % b;
}

template <bool Positive, bool Tries>
std::optional<Int128> DecimalRest(Decimal a, Decimal b, Call& call) {
  if (b.unscaled == 0) return ByZero<Tries, RemainderByZero>();
  const int scale = call.result.scale;
  std::optional<Int128> rest = Remainder(a, b, scale);
  if (Positive && rest && *rest < 0 && b.unscaled > 0) rest = Add({*rest, scale}, b, scale);
  return Fitting(rest, call.result);
}

template <bool Positive, bool Tries = false>
constexpr auto kRest = ByOperands<RealRest<Positive, Tries>, IntegerRest<Positive, Tries>,
                                  DecimalRest<Positive, Tries>>;

template <bool OnlyIfNegative>
int64_t NegateInterval(int64_t value, Call& call) {
  if (OnlyIfNegative && value > 0) return value;
  return static_cast<int64_t>(Fitting(-Int128{value}, call.result));
}

// As in Java, a narrow integer is an int, and only the low bits of the distance count.
void ShiftType(Binding& call) {
  const bool is_long = call.given[0].type.kind == kLong;
  call.result = call.types[0] = {is_long ? kLong : kInt};
}

enum class Shift : uint8_t { kLeft, kRight, kUnsigned };

template <typename Signed, Shift How>
Signed Shifted(Signed value, int32_t distance) {
  distance &= sizeof(Signed) * 8 - 1;
  const auto bits = static_cast<std::make_unsigned_t<Signed>>(value);
  if (How == Shift::kRight) return value >> distance;
  return static_cast<Signed>(How == Shift::kLeft ? bits << distance : bits >> distance);
}

template <Shift How>
void Shifts(Batch& batch) {
  batch.call.result.kind == kLong ? RunRows<Shifted<int64_t, How>>(batch)
                                  : RunRows<Shifted<int32_t, How>>(batch);
}

int8_t BitAt(int64_t value, int32_t place, Call& call) {
  const int width = 8 << (static_cast<int>(call.types[0].kind) - static_cast<int>(kByte));
  if (place < 0 || place >= width)
    throw Invalid("a {} has no bit {}", ToString(call.types[0]), place)
        .As("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE");
  return static_cast<int8_t>(value >> place & 1);
}

int32_t CountBits(int64_t value) noexcept { return std::popcount(static_cast<uint64_t>(value)); }

constexpr std::string_view kTwoNumbers = "N, N -> N";
constexpr Function kShift{.refine = ShiftType, .never_fails = true};

// DateArithmetic has more rows for some of these names.
// clang-format off
constexpr auto kArithmetic = std::to_array<Function>({
    Typed<kSum<1>>("+", kTwoNumbers, {.shortcut = "+", .refine = SumType}),
    Typed<kSum<-1>>("-", kTwoNumbers, {.shortcut = "-", .refine = SumType}),
    Typed<kProduct>("*", kTwoNumbers, {.shortcut = "*", .refine = ProductType}),
    Typed<Quotients<false>>("/", kTwoNumbers, {.shortcut = "bergy_divide", .refine = QuotientType}),
    Typed<kRest<false>>("% mod", kTwoNumbers, {.shortcut = "%", .refine = RemainderType}),
    Typed<WholeQuotients>("div", kTwoNumbers, {.shortcut = "//", .refine = WholeQuotientType}),
    Typed<kRest<true>>("pmod", kTwoNumbers, {.refine = RemainderType}),
    Typed<kSum<1>>("try_add", kTwoNumbers, {.refine = SumType, .nulls = kTry}),
    Typed<kSum<-1>>("try_subtract", kTwoNumbers, {.refine = SumType, .nulls = kTry}),
    Typed<kProduct>("try_multiply", kTwoNumbers, {.refine = ProductType, .nulls = kTry}),
    Typed<Quotients<true>>("try_divide", kTwoNumbers, {.refine = QuotientType, .nulls = kTry}),
    Typed<kRest<false, true>>("try_mod", kTwoNumbers, {.refine = RemainderType, .nulls = kTry}),
    {"negative", "N -> N", nullptr, "-"},
    {"positive", "N -> N", nullptr, kFirstArgument},
    {"abs", "N -> N", nullptr, "abs"},
    {"&", "I, I -> I", nullptr, "&"},
    {"|", "I, I -> I", nullptr, "|"},
    {"^", "I, I -> I", nullptr, "xor"},
    {"~", "I -> I", nullptr, "~"},
    Typed<Shifts<Shift::kLeft>>("<< shiftleft", "N, int -> N", kShift),
    Typed<Shifts<Shift::kRight>>(">> shiftright", "N, int -> N", kShift),
    Typed<Shifts<Shift::kUnsigned>>(">>> shiftrightunsigned", "N, int -> N", kShift),
    Typed<CountBits>("bit_count", "I! -> int; boolean! -> int"),
    Typed<BitAt>("bit_get getbit", "I, int -> tinyint"),
    Typed<NegateInterval<false>>("negative", "L -> L"),
    {"positive", "L -> L", nullptr, kFirstArgument},
    Typed<NegateInterval<true>>("abs", "L -> L"),
});
// clang-format on

}  // namespace

std::span<const Function> Arithmetic() { return kArithmetic; }

}  // namespace bergy::spark
