// What goes into the engine's aggregates, and what is made of their results. Where a result's type
// follows from the values', the last argument is one of them, and is never computed.

#include <array>

#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/groups.h"
#include "spark/types/rounding.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

int64_t Amount(int64_t interval) { return interval; }

void SummandType(Binding& call) {
  if (call.result.kind == kFloat) call.result = {kDouble};
}

// An interval has all the fields of its kind.
DataType MeanOf(const DataType& value) {
  return value.kind == kDecimal    ? DecimalOf(value.precision + 4, value.scale + 4)
         : value.kind == kMonths   ? IntervalOf(Unit::kYear, Unit::kMonth)
         : value.kind == kDuration ? IntervalOf(Unit::kDay, Unit::kSecond)
                                   : DataType{kDouble};
}

void SumType(Binding& call) {
  const DataType value = call.types[1];
  call.result = value.kind == kDecimal ? DecimalOf(value.precision + 10, value.scale)
                : value.is_integral()  ? DataType{kLong}
                : value.is_interval()  ? value
                                       : DataType{kDouble};
  call.types.resize(1);
  // The engine's sum has room for a 39th digit.
  const bool fits = value.kind == kDecimal && value.precision + 10 <= kMostDigits;
  if (!fits && call.result.kind != kDouble) call.shortcut = {};
}

Int128 Sum(Int128 total, Call& call) { return Fitting(total, call.result); }

void AverageType(Binding& call) {
  call.result = MeanOf(call.types[2]);
  call.types.resize(2);
  if (call.result.kind != kDouble) return;
  call.types = {call.result, call.result};
  call.shortcut = "bergy_divide";
}

// As in Spark, the sum of intervals must be one too.
Int128 Average(Decimal total, int64_t count, Call& call) {
  if (call.result.is_interval()) Fitting(total.unscaled, call.result);
  return Fitting(Divide(total, {count}, call.result.scale), call.result);
}

// The sum and the count of numbers. The sum is NULL if there are none, or if it overflows.
template <typename Number>
class Total {
 public:
  static void Bind(Binding& call) {
    const DataType sum = kIsExact ? DecimalOf(kMostDigits, call.types[0].scale) : call.types[0];
    call.result = StructOf({"sum", "count"}, {sum, {kLong}});
    call.result.children[0].nullable = true;
  }

  void Add(Number value) { Grow(value, 1, 0); }
  void Merge(const Total& other) { Grow(other.sum_, other.count_, other.wraps_); }

  Literal::List Result(const Call& call) const {
    if (count_ == 0 || wraps_ != 0) return {Literal(), count_};
    if constexpr (kIsExact) return {Fitted(sum_, call.result.children[0]), count_};
    return {sum_, count_};
  }

 private:
  static constexpr bool kIsExact = std::is_same_v<Number, Int128>;

  void Grow(Number sum, int64_t count, int64_t wraps) {
    count_ += count;
    wraps_ += wraps;
    if constexpr (kIsExact) {
      if (__builtin_add_overflow(sum_, sum, &sum_)) wraps_ += sum < 0 ? -1 : 1;
    } else {
      sum_ += sum;
    }
  }

  Number sum_ = 0;
  int64_t count_ = 0;
  int64_t wraps_ = 0;  // so that the order of the rows does not matter
};

// The engine would count a negative one from the top.
void Fractions(Binding& call) {
  const Literal given = call.RequiredConstant(0);
  for (const Literal& fraction :
       call.result.is_nested() && !given.is_null() ? given.list() : Literal::List{given}) {
    if (fraction < Literal(0.0) || fraction > Literal(1.0))
      throw Invalid("a percentile must be from 0 to 1").As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  }
}

void IntervalType(Binding& call) {
  call.result = MeanOf(call.types[1]);
  call.types.resize(1);
}

// A double may have been rounded up past the longest interval.
int64_t Interval(double amount) {
  return amount >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(amount);
}

std::optional<std::string> JoinBytes(const Literal& parts, std::string_view separator) {
  if (parts.list().empty()) return std::nullopt;
  std::string joined;
  for (const Literal& part : parts.list()) {
    if (&part != parts.list().data()) joined += separator;
    joined += part.bytes();
  }
  return joined;
}

// clang-format off
constexpr auto kAggregateParts = std::to_array<Function>({
    {"_summand", "N -> N", nullptr, kFirstArgument, SummandType},
    Typed<Amount>("_summand", "L -> bigint"),
    Typed<Sum>("_sum", "any, any -> void", {.shortcut = kFirstArgument, .refine = SumType}),
    Typed<Sum>("_try_sum", "any, any -> void", {.refine = SumType, .nulls = Nulls::kAlsoOnError}),
    Typed<Average>("_avg", "any, bigint, any -> double", {.refine = AverageType}),
    Typed<Average>("_try_avg", "any, bigint, any -> double", {.refine = AverageType, .nulls = Nulls::kAlsoOnError}),
    Accumulated<Total<double>>("_total", "double! -> void"),
    Accumulated<Total<Int128>>("_total", "I -> void; decimal! -> void"),
    {"_ranked", "N -> N; W -> W", nullptr, kFirstArgument},
    {"_number", "double -> double", nullptr, kFirstArgument},
    {"_fractions", "double -> double; array<double> -> array<double>", nullptr, kFirstArgument, Fractions},
    Typed<Interval>("_interval", "double, L -> void", {.refine = IntervalType}),
    {"_listagg", "string -> string", nullptr, kFirstArgument},
    Typed<JoinBytes>("_join_bytes", "array<binary>, binary -> binary"),
});
// clang-format on

}  // namespace

std::span<const Function> AggregateParts() { return kAggregateParts; }

}  // namespace bergy::spark
