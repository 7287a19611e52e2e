// What goes into the engine's aggregates, and what is made of their results. Where a result's type
// follows from the values', the last argument is one of them, and is never computed.

#include <algorithm>
#include <array>
#include <cmath>

#include "spark/functions/groups.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

Literal First(Call& call) { return call.values[0]; }

void SummandType(Binding& call) {
  if (call.result.kind == kFloat) call.result = {kDouble};
}

void SumType(Binding& call) {
  const DataType value = call.types[1];
  call.result = value.kind == kDecimal ? DecimalOf(value.precision + 10, value.scale)
                : value.is_integral()  ? DataType{kLong}
                : value.is_interval()  ? value
                                       : DataType{kDouble};
  call.types.resize(1);
  // The engine's sum has room for a 39th digit.
  if (value.is_interval() || value.precision + 10 > kMostDigits) call.shortcut = {};
}

void AverageType(Binding& call) {
  const DataType value = call.types[2];
  call.types.resize(2);
  if (value.kind == kDecimal) {
    call.result = DecimalOf(value.precision + 4, value.scale + 4);
  } else if (value.is_interval()) {
    call.result = value.kind == kMonths ? IntervalOf(Unit::kYear, Unit::kMonth)
                                        : IntervalOf(Unit::kDay, Unit::kSecond);
  } else {
    call.types = {call.result, call.result};
    call.shortcut = "bergy_divide";
  }
}

Literal Average(Call& call) {
  return Checked(
      Divide(ExactValue(call.values[0], call.types[0]), {call.integer(1, 1)}, call.result.scale),
      call.result);
}

// The `Power`th moment about the mean, in units of the population's standard deviation.
template <int Power>
Literal Moment(Call& call) {
  const auto mean = [&](const auto& term) {
    double sum = 0;
    for (const Literal& value : call.list(0)) sum += term(value.real());
    return sum / static_cast<double>(call.list(0).size());
  };
  const double centre = mean([](double x) { return x; });
  const double variance = mean([&](double x) { return (x - centre) * (x - centre); });
  if (call.list(0).empty() || variance == 0) return {};
  return mean([&](double x) { return std::pow(x - centre, Power); }) /
             std::pow(variance, Power / 2.0) -
         (Power == 4 ? 3 : 0);
}

// The engine would count a negative one from the top.
void Fractions(Binding& call) {
  const Literal given = call.RequiredConstant(0);
  for (const Literal& fraction :
       call.result.is_nested() && !given.is_null() ? given.list() : Literal::List{given}) {
    if (fraction < Literal(0.0) || fraction > Literal(1.0))
      throw Invalid("a percentile must be from 0 to 1");
  }
}

void NotBinary(Binding& call) {
  if (call.given[0].type.kind == kBinary)
    throw Unsupported("listagg of binary values is not supported");
}

// From the engine's correlation, which is NaN where Spark divides by zero, and the count of pairs.
Literal Correlation(Call& call) {
  if (call.integer(1) < 2) return {};
  if (call.values[0].is_nan()) throw Invalid("division by zero: corr of values that do not vary");
  return call.values[0];
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"_summand", "N -> N", nullptr, kFirstArgument, SummandType},
    {"_summand", "L -> bigint", First},
    {"_sum", "any, any -> void", Average, kFirstArgument, SumType},
    {"_avg", "any, bigint, any -> double", Average, "", AverageType},
    {"_ranked", "N -> N; W -> W", nullptr, kFirstArgument},
    {"_number", "double -> double", nullptr, kFirstArgument},
    {"_skewness", "array<double> -> double", Moment<3>},
    {"_kurtosis", "array<double> -> double", Moment<4>},
    {"_percentile", "double -> double; array<double> -> array<double>", nullptr, kFirstArgument, Fractions},
    {"_listagg", "string -> string", nullptr, kFirstArgument, NotBinary},
    {"_corr", "double, bigint -> double", Correlation},
});
// clang-format on

}  // namespace

std::span<const Function> AggregateParts() { return kFunctions; }

}  // namespace bergy::spark
