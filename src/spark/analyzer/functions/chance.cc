// Functions of chance. With a seed, they give the values that Spark gives the rows of a single
// partition.

#include <array>
#include <numbers>

#include "spark/analyzer/functions/calls.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

Expr Draw(const char* function, Kind kind) {
  return bound::Make(bound::Native{function, true}, {}, {.kind = kind, .nullable = false});
}

Expr Real(double value) { return bound::ConstantOf(value, DataType{kDouble}); }

// The last argument, as bytes. NULL counts as 0.
Expr Seed(const Invocation& call) {
  const Expr given = call[call.size() - 1];
  if (!given->type.is_integral() && given->type.kind != kNull)
    throw call.Mismatch(call.arguments()).WithHint("a seed is an INT or a BIGINT");
  if (!given->is_constant) {
    throw Invalid("the seed of {} must be a constant", call.name)
        .As(call.name == "uniform" || call.name == "randstr"
                ? "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT"
                : "SEED_EXPRESSION_IS_UNFOLDABLE");
  }
  const Literal seed = call.analyzer.Evaluate(given);
  return bound::ConstantOf(BigEndianBytes(seed.is_null() ? 0 : seed.integer(), 8),
                           DataType{kBinary});
}

Expr Next(const Invocation& call) {
  return call.analyzer.Call("_next_" + (call.name == "random" ? "rand" : call.name), {Seed(call)});
}

// The Box-Muller transform.
Expr Normal(const Invocation& call) {
  Analyzer& analyzer = call.analyzer;
  const Expr above_zero = analyzer.Call("-", {Real(1), Draw("random", kDouble)});
  const Expr radius =
      analyzer.Call("sqrt", {analyzer.Call("*", {Real(-2), analyzer.Call("ln", {above_zero})})});
  const Expr angle = analyzer.Call("*", {Real(2 * std::numbers::pi), Draw("random", kDouble)});
  return analyzer.Call("*", {radius, analyzer.Call("cos", {angle})});
}

// Unlike in arithmetic, a float or a decimal keeps its type beside a lesser kind of number.
DataType UniformType(const DataType& a, const DataType& b) {
  if (a.kind == kNull || b.kind == kNull) return {kDouble};
  if (a.is_floating() != b.is_floating()) return a.is_floating() ? a : b;
  if (a.is_integral() != b.is_integral()) return a.is_integral() ? b : a;
  return Widest({a, b});
}

Expr Uniform(const Invocation& call) {
  Analyzer& analyzer = call.analyzer;
  const std::vector<Expr> ends = {call[0], call[1]};
  for (const Expr& end : ends) {
    if (!end->type.is_numeric() && end->type.kind != kNull) throw call.Mismatch(call.arguments());
    analyzer.Constant(end, "an end of the range of uniform");
  }
  const Expr share =
      call.size() == 2 ? Draw("random", kDouble) : analyzer.Call("_next_rand", {Seed(call)});
  const Expr low = bound::Cast(ends[0], {kDouble});
  const Expr width = analyzer.Call("-", {bound::Cast(ends[1], {kDouble}), low});
  return bound::Cast(analyzer.Call("+", {low, analyzer.Call("*", {width, share})}),
                     UniformType(ends[0]->type, ends[1]->type));
}

// Of one argument, and maybe a seed.
Expr DrawnFrom(const Invocation& call, const Expr& value) {
  return call.size() == 1 ? call.analyzer.Call('_' + call.name, {value, Draw("uuid", kString)})
                          : call.analyzer.Call("_next_" + call.name, {value, Seed(call)});
}

Expr RandomText(const Invocation& call) {
  const Expr given = call[0];
  if (!CanCoerce(given->type, {kInt})) throw call.Mismatch(call.arguments());
  const Literal length =
      call.analyzer.Constant(bound::Cast(given, {kInt}), "the length of randstr");
  if (length.is_null()) return DrawnFrom(call, bound::Int(0));
  if (length.integer() >= 0) return DrawnFrom(call, bound::ConstantOf(length, DataType{kInt}));
  throw Invalid("the length of randstr cannot be negative").As("INVALID_PARAMETER_VALUE.LENGTH");
}

Expr Shuffle(const Invocation& call) {
  const Expr array = call[0];
  if (array->type.kind != kArray) throw call.Mismatch(call.arguments());
  const Expr shuffled = DrawnFrom(call, array);
  return bound::Make(shuffled->operation, shuffled->operands, array->type);
}

// clang-format off
constexpr auto kChanceForms = std::to_array<CallForm>({
    {"rand random", 0, 1, [](const Invocation& call) { return call.size() == 0 ? Draw("random", kDouble) : Next(call); }},
    {"randn", 0, 1, [](const Invocation& call) { return call.size() == 0 ? Normal(call) : Next(call); }},
    {"uuid", 0, 1, [](const Invocation& call) { return call.size() == 0 ? Draw("uuid", kString) : Next(call); }},
    {"uniform", 2, 3, Uniform},
    {"randstr", 1, 2, RandomText},
    {"shuffle", 1, 2, Shuffle},
});
// clang-format on

}  // namespace

std::span<const CallForm> ChanceForms() { return kChanceForms; }

}  // namespace bergy::spark
