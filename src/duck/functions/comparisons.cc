// Comparisons of unlike types. DuckDB rounds a string or an integer to the other side's type, which
// would make values equal that are not. Spark compares them in a type that holds both.

#include <algorithm>
#include <array>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/expression/bound_subquery_expression.hpp>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"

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

// A float that is compared with a constant that a float holds stays bare, so that it prunes.
bool ExceedsFloat(duckdb::ClientContext& context, const Expression& operand) {
  if (!IsExact(operand.GetReturnType())) return false;
  duckdb::Value value;
  if (!operand.IsFoldable() ||
      !duckdb::ExpressionExecutor::TryEvaluateScalar(context, operand, value)) {
    return true;
  }
  return !value.IsNull() && value.GetValue<float>() != value.GetValue<double>();
}

spark::DataType CommonType(duckdb::ClientContext& context, const Arguments& operands) {
  const auto is_decimal = [](const auto& operand) {
    return operand->GetReturnType().id() == Id::DECIMAL;
  };
  const bool narrows = operands.size() == 2 && std::ranges::any_of(operands, is_decimal);
  spark::DataType common;
  bool has_float = false;
  bool fits_float = true;
  for (const auto& operand : operands) {
    const int digits = narrows ? LiteralDigits(*operand) : 0;
    const spark::DataType type =
        digits > 0 ? spark::DecimalOf(digits, 0) : ToDataType(operand->GetReturnType());
    const std::optional<spark::DataType> wider = spark::Wider(common, type);
    if (!wider || wider->kind == spark::Kind::kVariant) {
      throw Invalid("type {} cannot be compared with {}",
                    SparkTypeName(operands[0]->GetReturnType()),
                    SparkTypeName(operand->GetReturnType()));
    }
    common = *wider;
    has_float = has_float || type.kind == spark::Kind::kFloat;
    fits_float =
        fits_float && type.kind != spark::Kind::kDouble && type.kind != spark::Kind::kString;
  }
  const auto exceeds = [&](const auto& operand) { return ExceedsFloat(context, *operand); };
  return has_float && fits_float && std::ranges::none_of(operands, exceeds)
             ? spark::DataType{spark::Kind::kFloat}
             : common;
}

unique_ptr<Expression> Compare(duckdb::ClientContext& context, ExpressionType test,
                               Arguments operands) {
  const LogicalType common = ToDuck(CommonType(context, operands));
  for (unique_ptr<Expression>& operand : operands) {
    if (operand->GetReturnType() != common)
      operand = SparkCast(context, std::move(operand), common);
    if (common.IsNested()) operand = OrderKey(context, std::move(operand));
  }
  if (test != ExpressionType::COMPARE_IN) {
    return duckdb::BoundComparisonExpression::Create(test, std::move(operands[0]),
                                                     std::move(operands[1]));
  }
  // DuckDB would compute the value again for each item.
  if (operands[0]->IsVolatile()) {
    unique_ptr<Expression> value = std::move(operands[0]);
    operands.erase(operands.begin());
    return SparkCall(
        context, "array_contains",
        ArgumentsOf(SparkCall(context, "array", std::move(operands)), std::move(value)));
  }
  auto in = duckdb::make_uniq<duckdb::BoundOperatorExpression>(test, LogicalType(Id::BOOLEAN));
  in->GetChildrenMutable() = std::move(operands);
  return in;
}

// Each end is compared in its own type. A value that changes each time is still computed once.
unique_ptr<Expression> Between(duckdb::ClientContext& context, Arguments operands) {
  const bool is_volatile = operands[0]->IsVolatile();
  const bool has_subquery = operands[0]->HasSubquery();
  unique_ptr<Expression> twin;
  if (has_subquery) {
    // It cannot be copied, so a stand-in of its type meets the low end.
    twin = duckdb::make_uniq<duckdb::BoundReferenceExpression>(operands[0]->GetReturnType(), 0);
    if (std::ranges::all_of(operands, [](const auto& e) { return IsExact(e->GetReturnType()); })) {
      const LogicalType common = ToDuck(CommonType(context, operands));
      twin->SetReturnType(common);
      operands[0] = SparkCast(context, std::move(operands[0]), common);
    }
  } else {
    twin = operands[0]->Copy();
  }
  auto low = Compare(context, ExpressionType::COMPARE_GREATERTHANOREQUALTO,
                     ArgumentsOf(std::move(twin), std::move(operands[1])));
  auto high = Compare(context, ExpressionType::COMPARE_LESSTHANOREQUALTO,
                      ArgumentsOf(std::move(operands[0]), std::move(operands[2])));
  Arguments& from = low->Cast<duckdb::BoundFunctionExpression>().GetChildrenMutable();
  Arguments& to = high->Cast<duckdb::BoundFunctionExpression>().GetChildrenMutable();
  if (from[0]->GetReturnType() == to[0]->GetReturnType()) {
    return duckdb::BoundBetweenExpression::Create(std::move(to[0]), std::move(from[1]),
                                                  std::move(to[1]), true, true);
  }
  if (is_volatile || has_subquery) {
    throw Unsupported("BETWEEN is not supported for {} and unlike ends",
                      is_volatile ? "a random value" : "a subquery");
  }
  return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND,
                                                               std::move(low), std::move(high));
}

// bergy_compare(test, operand, operand, ...)
unique_ptr<Expression> Test(duckdb::FunctionBindExpressionInput& input) {
  Arguments& operands = input.children;
  const ExpressionType test =
      std::ranges::find(kTests, ConstantText(*operands[0]), &decltype(kTests)::value_type::first)
          ->second;
  operands.erase(operands.begin());
  return Guarded([&] {
    return test == ExpressionType::COMPARE_BETWEEN
               ? Between(input.context, std::move(operands))
               : Compare(input.context, test, std::move(operands));
  });
}

bool RoundsToFloat(const LogicalType& a, const LogicalType& b) {
  return (a.id() == Id::FLOAT && IsExact(b)) || (b.id() == Id::FLOAT && IsExact(a));
}

// bergy_in_query(values IN (query), value, ...), with the values again as they were before DuckDB
// cast them. It refuses to compare strings with numbers here.
unique_ptr<Expression> InQuery(duckdb::FunctionBindExpressionInput& input) {
  auto& in = input.children[0]->Cast<duckdb::BoundSubqueryExpression>();
  if (in.GetChildren().size() + 1 != input.children.size()) return std::move(input.children[0]);
  for (size_t i = 0; i < in.GetChildren().size(); ++i) {
    unique_ptr<Expression>& value = input.children[i + 1];
    if (!RoundsToFloat(value->GetReturnType(), in.GetChildTypes()[i])) continue;
    in.GetChildrenMutable()[i] = DuckCast(input.context, std::move(value), Id::DOUBLE);
    in.ChildTargetsMutable()[i] = Id::DOUBLE;
  }
  return std::move(input.children[0]);
}

// DuckDB would take any number but zero for true.
unique_ptr<Expression> Condition(duckdb::FunctionBindExpressionInput& input) {
  const LogicalType type = input.children[0]->GetReturnType();
  if (type.id() != Id::BOOLEAN && type.id() != Id::SQLNULL) {
    ThrowInDuck(Invalid("a condition must be boolean, not {}", SparkTypeName(type)));
  }
  return DuckCast(input.context, std::move(input.children[0]), Id::BOOLEAN);
}

}  // namespace

std::vector<duckdb::ScalarFunction> ComparisonFunctions() {
  return {Variadic(Macro("bergy_compare", 3, Test)), Variadic(Macro("bergy_in_query", 1, InQuery)),
          Macro("bergy_condition", 1, Condition)};
}

}  // namespace bergy
