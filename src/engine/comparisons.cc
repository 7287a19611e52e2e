// Comparisons of unlike types. DuckDB rounds a string or an integer to the other side's type, which
// would make values equal that are not. Spark compares them in a type that holds both.

#include <algorithm>
#include <array>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression/bound_subquery_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <ranges>

#include "engine/functions.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::ExpressionType;
using duckdb::unique_ptr;
using Id = LogicalTypeId;

constexpr auto kTests = std::to_array<std::pair<std::string_view, ExpressionType>>({
    {"=", ExpressionType::COMPARE_EQUAL},
    {"<>", ExpressionType::COMPARE_NOTEQUAL},
    {"<", ExpressionType::COMPARE_LESSTHAN},
    {"<=", ExpressionType::COMPARE_LESSTHANOREQUALTO},
    {">", ExpressionType::COMPARE_GREATERTHAN},
    {">=", ExpressionType::COMPARE_GREATERTHANOREQUALTO},
    {"<=>", ExpressionType::COMPARE_NOT_DISTINCT_FROM},
    {"distinct", ExpressionType::COMPARE_DISTINCT_FROM},
    {"in", ExpressionType::COMPARE_IN},
    {"between", ExpressionType::COMPARE_BETWEEN},
});

bool IsExact(const LogicalType& type) { return type.IsNumeric() && !type.IsFloating(); }

// The type that the strings among the operands are read as, if any other operand decides one.
std::optional<LogicalType> TypeForStrings(const Arguments& operands) {
  std::optional<LogicalType> chosen;
  for (const auto& operand : operands) {
    const LogicalType& type = operand->return_type;
    if (type.IsNumeric() && !type.IsIntegral()) return LogicalType(Id::DOUBLE);
    if (chosen || type.id() == Id::VARCHAR || type.id() == Id::SQLNULL || type.IsNested()) continue;
    chosen = type.IsIntegral() ? LogicalType(Id::BIGINT) : type;
  }
  return chosen;
}

// A float that is compared with a constant that a float holds stays bare, so that it prunes.
bool ExceedsFloat(duckdb::ClientContext& context, const Expression& operand) {
  if (!IsExact(operand.return_type)) return false;
  duckdb::Value value;
  if (!operand.IsFoldable() ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(context, operand, value)) {
    return true;
  }
  return !value.IsNull() && value.GetValue<float>() != value.GetValue<double>();
}

// Casts the operands to one type.
void Unify(duckdb::ClientContext& context, Arguments& operands, ExpressionType test) {
  const std::optional<LogicalType> for_strings = TypeForStrings(operands);
  for (unique_ptr<Expression>& operand : operands) {
    if (for_strings && operand->return_type.id() == Id::VARCHAR)
      operand = SparkCast(context, std::move(operand), *for_strings);
  }
  LogicalType common = duckdb::ExpressionBinder::GetExpressionReturnType(*operands[0]);
  for (const auto& operand : operands | std::views::drop(1)) {
    const LogicalType type = duckdb::ExpressionBinder::GetExpressionReturnType(*operand);
    LogicalType wider;
    if (!duckdb::BoundComparisonExpression::TryBindComparison(context, common, type, wider, test)) {
      ThrowInDuck(Invalid("type {} cannot be compared with {}",
                          SparkTypeName(operands[0]->return_type),
                          SparkTypeName(operand->return_type)));
    }
    common = std::move(wider);
  }
  const auto exceeds = [&](const auto& operand) { return ExceedsFloat(context, *operand); };
  if (common.id() == Id::FLOAT && std::ranges::any_of(operands, exceeds)) common = Id::DOUBLE;
  for (unique_ptr<Expression>& operand : operands)
    operand = DuckCast(context, std::move(operand), common);
}

// bergy_compare(test, operand, operand, ...)
unique_ptr<Expression> Compare(duckdb::FunctionBindExpressionInput& input) {
  Arguments& operands = input.children;
  const ExpressionType test =
      std::ranges::find(kTests, ConstantText(*operands[0]), &decltype(kTests)::value_type::first)
          ->second;
  operands.erase(operands.begin());
  Unify(input.context, operands, test);
  if (test == ExpressionType::COMPARE_IN) {
    auto in = duckdb::make_uniq<duckdb::BoundOperatorExpression>(test, LogicalType(Id::BOOLEAN));
    in->children = std::move(operands);
    return in;
  }
  if (test == ExpressionType::COMPARE_BETWEEN) {
    return duckdb::make_uniq<duckdb::BoundBetweenExpression>(
        std::move(operands[0]), std::move(operands[1]), std::move(operands[2]), true, true);
  }
  return duckdb::make_uniq<duckdb::BoundComparisonExpression>(test, std::move(operands[0]),
                                                              std::move(operands[1]));
}

bool RoundsToFloat(const LogicalType& a, const LogicalType& b) {
  return (a.id() == Id::FLOAT && IsExact(b)) || (b.id() == Id::FLOAT && IsExact(a));
}

// bergy_in_query(values IN (query), value, ...), with the values again as they were before DuckDB
// cast them. It refuses to compare strings with numbers here.
unique_ptr<Expression> InQuery(duckdb::FunctionBindExpressionInput& input) {
  auto& in = input.children[0]->Cast<duckdb::BoundSubqueryExpression>();
  if (in.children.size() + 1 != input.children.size()) return std::move(input.children[0]);
  for (size_t i = 0; i < in.children.size(); ++i) {
    unique_ptr<Expression>& value = input.children[i + 1];
    if (!RoundsToFloat(value->return_type, in.child_types[i])) continue;
    in.children[i] = DuckCast(input.context, std::move(value), Id::DOUBLE);
    in.child_targets[i] = Id::DOUBLE;
  }
  return std::move(input.children[0]);
}

// DuckDB would take any number but zero for true.
unique_ptr<Expression> Condition(duckdb::FunctionBindExpressionInput& input) {
  const LogicalType type = input.children[0]->return_type;
  if (type.id() != Id::BOOLEAN && type.id() != Id::SQLNULL) {
    ThrowInDuck(Invalid("a condition must be boolean, not {}", SparkTypeName(type)));
  }
  return DuckCast(input.context, std::move(input.children[0]), Id::BOOLEAN);
}

duckdb::ScalarFunction Variadic(duckdb::ScalarFunction function) {
  function.varargs = Id::ANY;
  return function;
}

}  // namespace

std::vector<duckdb::ScalarFunction> ComparisonFunctions() {
  return {Variadic(Macro("bergy_compare", 3, Compare)),
          Variadic(Macro("bergy_in_query", 1, InQuery)), Macro("bergy_condition", 1, Condition)};
}

}  // namespace bergy
