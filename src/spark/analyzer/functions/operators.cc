// Logic, comparisons and choices.

#include <array>

#include "base/text.h"
#include "spark/analyzer/functions/calls.h"

namespace bergy::spark {
namespace {

using bound::Operator;

template <Operator Test>
Expr Comparison(const Invocation& call) {
  return bound::Compare(Test, call.arguments());
}

// Spark reads a string as a boolean here.
std::vector<Expr> Booleans(const Invocation& call) {
  std::vector<Expr> values = call.arguments();
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]->type.kind == Kind::kString) values[i] = bound::Cast(values[i], {Kind::kBoolean});
    values[i] = Placed(call.written[i].offset, [&] { return bound::AsCondition(values[i]); });
  }
  return values;
}

Expr In(const Invocation& call) {
  std::vector<Expr> operands = call.arguments();
  return call.analyzer.Once(Expr(operands[0]), [&](const Expr& value) {
    operands[0] = value;
    return bound::Compare(Operator::kIn, operands);
  });
}

// Each end is compared in its own type.
Expr Between(const Invocation& call) {
  const std::vector<Expr> operands = call.arguments();
  return call.analyzer.Once(operands[0], [&](const Expr& value) {
    const Expr low = bound::Compare(Operator::kGreaterOrEqual, {value, operands[1]});
    const Expr high = bound::Compare(Operator::kLessOrEqual, {value, operands[2]});
    Expr both = bound::And({low, high});
    if (!bound::Same(low->operands[0], high->operands[0])) return both;
    return bound::Make(Operator::kBetween, {low->operands[0], low->operands[1], high->operands[1]},
                       both->type);
  });
}

// The first argument is tested against each second one, and the others are results.
Expr Switch(const Invocation& call, Operator test) {
  const std::vector<Expr> given = call.arguments();
  return call.analyzer.Once(given[0], [&](const Expr& value) {
    std::vector<Expr> parts(given.begin() + 1, given.end());
    for (size_t i = 0; i + 1 < parts.size(); i += 2)
      parts[i] = bound::Compare(test, {value, parts[i]});
    return bound::Case(std::move(parts));
  });
}

Expr NullIf(const Invocation& call) {
  const std::vector<Expr> given = call.arguments();
  const Expr other = given.size() > 1 ? given[1] : bound::Int(0);
  return call.analyzer.Once(given[0], [&](const Expr& value) {
    return bound::Case({bound::Equal(value, other), bound::Null(value->type), value});
  });
}

// The second argument is computed only where it is needed.
Expr UnlessNan(const Invocation& call) {
  std::vector<Expr> given = call.arguments();
  bound::BindCall("nanvl", given, {});
  return call.analyzer.Once(given[0], [&](const Expr& value) {
    return bound::Case({bound::CallOf("isnan", {value}), given[1], value});
  });
}

Expr Choice(const Invocation& call) { return bound::Case(call.arguments()); }

// clang-format off
constexpr auto kOperators = std::to_array<CallForm>({
    {"= ==", 2, 2, Comparison<Operator::kEqual>},
    {"!=", 2, 2, Comparison<Operator::kNotEqual>},
    {"<", 2, 2, Comparison<Operator::kLess>},
    {"<=", 2, 2, Comparison<Operator::kLessOrEqual>},
    {">", 2, 2, Comparison<Operator::kGreater>},
    {">=", 2, 2, Comparison<Operator::kGreaterOrEqual>},
    {"<=>", 2, 2, Comparison<Operator::kSame>},
    {"and", 1, kAnyCount, [](const Invocation& call) { return bound::And(Booleans(call)); }},
    {"or", 2, kAnyCount, [](const Invocation& call) { return bound::Or(Booleans(call)); }},
    {"not !", 1, 1, [](const Invocation& call) { return bound::Not(Booleans(call)[0]); }},
    {"in", 2, kAnyCount, In},
    {"between", 3, 3, Between},
    {"when", 2, kAnyCount, Choice},
    {"case", 3, kAnyCount, [](const Invocation& call) { return Switch(call, Operator::kEqual); }},
    {"decode", 3, kAnyCount, [](const Invocation& call) { return Switch(call, Operator::kSame); }},
});

constexpr auto kConditions = std::to_array<CallForm>({
    {"if", 3, 3, Choice},
    {"nvl2", 3, 3, [](const Invocation& call) { return bound::Case({bound::IsNotNull(call[0]), call[1], call[2]}); }},
    {"nanvl", 2, 2, UnlessNan},
    {"nullif", 2, 2, NullIf},
    {"nullifzero", 1, 1, NullIf},
    {"zeroifnull", 1, 1, [](const Invocation& call) { return call.analyzer.Call("coalesce", {call[0], bound::Int(0)}); }},
    {"isnull", 1, 1, [](const Invocation& call) { return bound::IsNull(call[0]); }},
    {"isnotnull", 1, 1, [](const Invocation& call) { return bound::IsNotNull(call[0]); }},
    {"equal_null", 2, 2, Comparison<Operator::kSame>},
});
// clang-format on

}  // namespace

std::span<const CallForm> Operators() { return kOperators; }
std::span<const CallForm> ConditionForms() { return kConditions; }

Expr MatchPatterns(const Invocation& call) {
  const std::vector<std::string> words = Split(call.name, ' ');
  const std::vector<Expr> given = call.arguments();
  return call.analyzer.Once(given[0], [&](const Expr& text) {
    std::vector<Expr> tests;
    for (size_t i = 1; i < given.size(); ++i)
      tests.push_back(call.analyzer.Call(words[0], {text, given[i]}));
    return words.back() == "all" ? bound::And(std::move(tests)) : bound::Or(std::move(tests));
  });
}

}  // namespace bergy::spark
