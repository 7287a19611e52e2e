#include "duck/functions/building.h"

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

#include "duck/functions/functions.h"
#include "duck/functions/sequences.h"
#include "duck/functions/stand_in.h"
#include "duck/scan/sources.h"
#include "duck/spark_values.h"
#include "spark/functions/function.h"
#include "spark/plan/folding.h"
#include "spark/types/numbers.h"

namespace bergy {
namespace {

using bound::Expr;
using duckdb::ExpressionType;
using duckdb::make_uniq;
using Built = duckdb::unique_ptr<duckdb::Expression>;
using enum duckdb::ExpressionType;

// In the order of bound::Operator.
constexpr auto kOperators =
    std::to_array({COMPARE_EQUAL, COMPARE_NOTEQUAL, COMPARE_LESSTHAN, COMPARE_LESSTHANOREQUALTO,
                   COMPARE_GREATERTHAN, COMPARE_GREATERTHANOREQUALTO, COMPARE_NOT_DISTINCT_FROM,
                   COMPARE_DISTINCT_FROM, COMPARE_IN, COMPARE_BETWEEN, CONJUNCTION_AND,
                   CONJUNCTION_OR, OPERATOR_NOT, OPERATOR_IS_NULL, OPERATOR_IS_NOT_NULL});

template <typename Node, typename... First>
Built WithChildren(Arguments children, First... first) {
  auto node = make_uniq<Node>(first...);
  node->GetChildrenMutable() = std::move(children);
  return node;
}

Built ConjunctionTree(ExpressionType op, Arguments parts) {
  constexpr size_t kWidth = 16;
  if (parts.size() == 1) return std::move(parts[0]);
  if (parts.size() <= kWidth)
    return WithChildren<duckdb::BoundConjunctionExpression>(std::move(parts), op);
  std::vector<Arguments> groups((parts.size() + kWidth - 1) / kWidth);
  for (size_t i = 0; i < parts.size(); ++i) groups[i / kWidth].push_back(std::move(parts[i]));
  parts.clear();
  for (Arguments& group : groups) parts.push_back(ConjunctionTree(op, std::move(group)));
  return ConjunctionTree(op, std::move(parts));
}

// DuckDB's optimiser takes quadratic time over a long one. It reads all the parts again after it
// drops each, so they go in a tree. From an OR of ANDs it derives filters that are as deep as the
// OR is long, so that goes in a coalesce, where it does not look.
Built Conjunction(ExpressionType op, Arguments parts) {
  constexpr size_t kLongest = 200;
  if (parts.size() <= kLongest)
    return WithChildren<duckdb::BoundConjunctionExpression>(std::move(parts), op);
  const auto is_and = [](const Built& part) {
    return part->GetExpressionType() == CONJUNCTION_AND;
  };
  if (op == CONJUNCTION_AND || std::ranges::none_of(parts, is_and))
    return ConjunctionTree(op, std::move(parts));
  Arguments whole;
  whole.push_back(ConjunctionTree(op, std::move(parts)));
  return WithChildren<duckdb::BoundOperatorExpression>(std::move(whole), OPERATOR_COALESCE,
                                                       LogicalType::BOOLEAN);
}

Built Case(Arguments parts, const LogicalType& type) {
  auto choice = make_uniq<duckdb::BoundCaseExpression>(type);
  for (size_t i = 0; i + 1 < parts.size(); i += 2)
    choice->CaseChecksMutable().push_back({std::move(parts[i]), std::move(parts[i + 1])});
  choice->ElseMutable() =
      parts.size() % 2 == 1 ? std::move(parts.back()) : Constant(duckdb::Value(type));
  return choice;
}

// Of the casts on which DuckDB agrees with Spark.
bool MayOverflow(const spark::DataType& from, const spark::DataType& to) {
  return from.is_numeric() && to.is_numeric() && !to.is_floating() && spark::Wider(from, to) != to;
}

// Has a call of DuckDB's arithmetic report an overflow as Bergy's own does.
Built WithOwnOverflow(Built call, const Expr& node) {
  if (call->GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return call;
  auto& function = call->Cast<duckdb::BoundFunctionExpression>().FunctionMutable();
  function.SetFunctionCallback([run = function.GetFunctionCallback(), node](auto&... arguments) {
    try {
      run(arguments...);
    } catch (const duckdb::OutOfRangeException&) {
      RunAt(node->offset, [&] { spark::Checked(std::nullopt, node->type); });
    }
  });
  return call;
}

class Builder {
 public:
  Builder(duckdb::ClientContext& context, Arguments& leaves)
      : context_(context), sources_(Sources::Of(context)), leaves_(leaves) {}

  Built Build(const Expr& value) {
    const LogicalType type = ToDuck(value->type);
    if (IsLeaf(*value)) return As(std::move(leaves_[++last_leaf_]), type);
    if (const auto* constant = value->If<bound::Constant>())
      return Constant(ToDuck(constant->value, type));
    if (value->operands.empty() && value->If<bound::Call>() == nullptr)
      return Constant(duckdb::Value(type));
    // Long lists of constants are common, and DuckDB is slow to fold each.
    if (value->If<spark::Conversion>() != nullptr &&
        value->operands[0]->If<bound::Constant>() != nullptr) {
      if (const std::optional<Literal> folded = bound::TryFold(value, *sources_.zone))
        return Constant(ToDuck(*folded, type));
    }
    Arguments operands;
    for (const Expr& operand : value->operands) operands.push_back(Build(operand));
    Built built = Apply(value, std::move(operands), type);
    StandIn(*built, value, *sources_.zone);
    if (value->offset) built->SetQueryLocation(duckdb::QueryLocation(*value->offset, 0));
    return As(std::move(built), type);
  }

 private:
  Built As(Built value, const LogicalType& type) const {
    const LogicalType& actual = value->GetReturnType();
    if (actual == type) return value;
    if (actual.id() != type.id() || (!actual.HasAlias() && !type.HasAlias()))
      return DuckCast(context_, std::move(value), type);
    return DuckCall(context_, "bergy_relabel",
                    ArgumentsOf(std::move(value), Constant(duckdb::Value(type))));
  }

  Built Apply(const Expr& value, Arguments operands, const LogicalType& type) const {
    if (const auto* call = value->If<bound::Call>())
      return Call(value, call->shortcut, std::move(operands), type);
    if (const auto* member = value->If<bound::Member>()) {
      operands.push_back(Constant(FieldName(operands[0]->GetReturnType(), member->index)));
      return DuckCall(context_, "struct_extract", std::move(operands));
    }
    if (const auto* conversion = value->If<spark::Conversion>()) {
      // A cast that may fail stays ours, so that its errors name the value and the column.
      const spark::DataType& from = value->operands[0]->type;
      if (conversion->is_store() || !DuckAgrees(from, value->type) ||
          MayOverflow(from, value->type))
        return Ours("bergy_cast", value, std::move(operands));
      return duckdb::BoundCastExpression::AddCastToType(
          context_, std::move(operands[0]), type,
          conversion->mode == spark::Conversion::Mode::kTryCast);
    }
    if (value->Is(bound::Operator::kStruct)) {
      for (size_t i = 0; i < operands.size(); ++i)
        operands[i]->SetAlias(duckdb::Identifier(FieldName(type, i)));
      return DuckCall(context_, "struct_pack", std::move(operands));
    }
    const ExpressionType op = kOperators[static_cast<size_t>(*value->If<bound::Operator>())];
    if (op == CONJUNCTION_AND || op == CONJUNCTION_OR) return Conjunction(op, std::move(operands));
    if (op == COMPARE_BETWEEN)
      return duckdb::BoundBetweenExpression::Create(std::move(operands[0]), std::move(operands[1]),
                                                    std::move(operands[2]), true, true);
    if (op == COMPARE_IN || operands.size() == 1)
      return WithChildren<duckdb::BoundOperatorExpression>(std::move(operands), op, type);
    return duckdb::BoundComparisonExpression::Create(op, std::move(operands[0]),
                                                     std::move(operands[1]));
  }

  Built Call(const Expr& value, std::string_view shortcut, Arguments operands,
             const LogicalType& type) const {
    if (spark::FunctionAt(value->If<bound::Call>()->function).is_random)
      return Ours(kDrawName, value, std::move(operands));
    if (shortcut.empty()) return Ours("bergy_run", value, std::move(operands));
    if (shortcut == "case") return Case(std::move(operands), type);
    if (shortcut == "coalesce")
      return WithChildren<duckdb::BoundOperatorExpression>(std::move(operands), OPERATOR_COALESCE,
                                                           type);
    // DuckDB's optimiser would turn -x <= NaN into x >= NaN.
    if (shortcut == "-" && operands.size() == 1 && type.IsFloating()) {
      operands.push_back(Constant(duckdb::Value::Numeric(type, -1)));
      shortcut = "*";
    }
    if (shortcut.starts_with("bergy_decimal"))
      operands.insert(operands.begin() + 1, Constant(duckdb::Value(type)));
    Built call = DuckCall(context_, shortcut, std::move(operands));
    const bool is_arithmetic =
        shortcut == "+" || shortcut == "-" || shortcut == "*" || shortcut == "abs";
    return is_arithmetic && type.IsIntegral() ? WithOwnOverflow(std::move(call), value)
                                              : std::move(call);
  }

  Built Ours(const char* function, const Expr& value, Arguments operands) const {
    operands.insert(operands.begin(),
                    Constant(duckdb::Value::UBIGINT(sources_.AddOperation(value))));
    return DuckCall(context_, function, std::move(operands));
  }

  duckdb::ClientContext& context_;
  Sources& sources_;
  Arguments& leaves_;
  size_t last_leaf_ = 0;
};

}  // namespace

duckdb::ScalarFunction BuildFunction() {
  duckdb::ScalarFunction function = Variadic(GenericFunction(kBuildName, 1, nullptr, nullptr));
  function.SetReturnType(LogicalType::INTEGER);  // never seen
  function.SetBindExpressionCallback([](duckdb::FunctionBindExpressionInput& input) {
    const Expr value = ExpressionAt(input.context, *input.children[0]);
    return Guarded([&] { return Builder(input.context, input.children).Build(value); });
  });
  return function;
}

}  // namespace bergy
