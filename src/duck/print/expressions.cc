// An expression is printed as one call of kBuildName, whose arguments are its leaves: the parts
// that only DuckDB's binder can bind. duck/functions/building.cc makes the rest directly.

#include <fmt/format.h>

#include <algorithm>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/lambda_expression.hpp>
#include <duckdb/parser/expression/operator_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/expression/window_expression.hpp>

#include "base/text.h"
#include "duck/functions/building.h"
#include "duck/print/printer.h"
#include "duck/print/rewrites.h"
#include "duck/python/call.h"
#include "spark/plan/build_relations.h"
#include "spark/types/table_types.h"

namespace bergy {
namespace {

using bound::Expr;
using duckdb::ConstantExpression;
using duckdb::ExpressionType;
using duckdb::make_uniq;
using spark::Kind;

std::string ParameterName(size_t depth, size_t index) {
  return fmt::format("parameter {}.{}", depth, index);
}

Printer::Parsed Operator(ExpressionType type, Printer::Parsed left,
                         Printer::Parsed right = nullptr) {
  return make_uniq<duckdb::OperatorExpression>(type, std::move(left), std::move(right));
}

// What DuckDB binds from `printed` takes its place in the text, for errors while it runs.
Printer::Parsed Located(Printer::Parsed printed, const bound::Node& node) {
  if (node.offset) printed->SetQueryLocation(duckdb::QueryLocation(*node.offset, 0));
  return printed;
}

// The first argument of a function that finds the value in Sources.
Printer::Parsed PositionOf(Sources& sources, const Expr& value) {
  sources.expressions.push_back(value);
  return ConstantExpression::Integer(std::ssize(sources.expressions) - 1);
}

duckdb::WindowBoundary BoundaryOf(const bound::FrameBound& bound, bool counts_rows) {
  using enum duckdb::WindowBoundary;
  constexpr auto kOfRows =
      std::to_array({UNBOUNDED_PRECEDING, EXPR_PRECEDING_ROWS, CURRENT_ROW_ROWS,
                     EXPR_FOLLOWING_ROWS, UNBOUNDED_FOLLOWING});
  constexpr auto kOfRange =
      std::to_array({UNBOUNDED_PRECEDING, EXPR_PRECEDING_RANGE, CURRENT_ROW_RANGE,
                     EXPR_FOLLOWING_RANGE, UNBOUNDED_FOLLOWING});
  return (counts_rows ? kOfRows : kOfRange)[static_cast<size_t>(bound.kind)];
}

}  // namespace

Printer::Parsed Printer::Function(const std::string& name, duckdb::vector<Parsed> arguments) {
  return make_uniq<duckdb::FunctionExpression>(duckdb::Identifier(name), std::move(arguments));
}

Printer::Parsed Printer::Function(const std::string& name, Parsed argument) {
  duckdb::vector<Parsed> arguments;
  arguments.push_back(std::move(argument));
  return Function(name, std::move(arguments));
}

// Its own name is there for those who read EXPLAIN.
const duckdb::Identifier& Printer::NameOf(bound::ColumnId id, const std::string& name) {
  constexpr size_t kLongest = 40;
  const auto [place, is_new] = names_.try_emplace(id);
  if (is_new)
    place->second =
        duckdb::Identifier(fmt::format("{}#{}", Utf8Prefix(name, kLongest), names_.size()));
  return place->second;
}

duckdb::vector<duckdb::Identifier> Printer::NamesOf(const std::vector<bound::Column>& columns) {
  duckdb::vector<duckdb::Identifier> names;
  for (const bound::Column& column : columns) names.push_back(NameOf(column.id, column.name));
  return names;
}

Printer::Parsed Printer::Use(bound::ColumnId id, const std::string& name) {
  first_uses_.try_emplace(id, first_uses_.size());
  return make_uniq<duckdb::ColumnRefExpression>(NameOf(id, name));
}

Printer::Parsed Printer::Value(const Expr& value, bool is_filter) {
  // DuckDB may have made an int of the type of NULL on the way.
  const bool is_as_typed =
      value->If<bound::Reference>() != nullptr && !spark::Holds(value->type, Kind::kNull);
  if (is_as_typed ||
      (untyped_ && value->If<bound::Native>() != nullptr && value->type.kind == Kind::kNull))
    return Leaf(value, is_filter);
  duckdb::vector<Parsed> arguments;
  arguments.push_back(PositionOf(sources_, value));
  AddLeaves(value, is_filter, arguments);
  return Located(Function(kBuildName, std::move(arguments)), *value);
}

void Printer::AddLeaves(const Expr& value, bool is_filter, duckdb::vector<Parsed>& leaves) {
  if (IsLeaf(*value)) return leaves.push_back(Leaf(value, is_filter));
  const auto* call = value->If<bound::Call>();
  const bool is_case = call != nullptr && call->shortcut == "case";
  const bool passes =
      is_filter && (value->Is(bound::Operator::kAnd) || value->Is(bound::Operator::kOr));
  for (size_t i = 0; i < value->operands.size(); ++i)
    AddLeaves(value->operands[i],
              passes || (is_case && i % 2 == 0 && i + 1 < value->operands.size()), leaves);
}

Printer::Parsed Printer::Leaf(const Expr& value, bool is_filter) {
  if (const auto* column = value->If<bound::Reference>()) return Use(column->id, column->name);
  if (const auto* parameter = value->If<bound::Parameter>())
    return make_uniq<duckdb::ColumnRefExpression>(
        duckdb::Identifier(ParameterName(parameter->depth, parameter->index)));
  if (value->If<bound::Subquery>() != nullptr) return SubqueryOf(*value, is_filter);
  const auto& [name, is_random, labels, python] = *value->If<bound::Native>();
  if (python) {
    duckdb::vector<Parsed> operands;
    operands.push_back(PositionOf(sources_, value));
    for (const Expr& operand : value->operands) operands.push_back(Value(operand));
    return Function(kPythonName, std::move(operands));
  }
  const size_t unnamed = value->operands.size() - labels.size();
  duckdb::vector<duckdb::FunctionArgument> arguments;
  for (const Expr& operand : value->operands) {
    const size_t i = arguments.size();
    arguments.emplace_back(duckdb::Identifier(i < unnamed ? "" : labels[i - unnamed]),
                           ForDuck(operand));
  }
  return Located(
      make_uniq<duckdb::FunctionExpression>(duckdb::Identifier(name), std::move(arguments)),
      *value);
}

// DuckDB's own functions fit a literal to their parameter, and know only one type of interval.
Printer::Parsed Printer::ForDuck(const Expr& value) {
  if (const auto* lambda = value->If<bound::Lambda>()) {
    duckdb::vector<std::string> names;
    for (size_t i = 0; i < lambda->parameters; ++i)
      names.push_back(ParameterName(lambda->depth, i));
    return make_uniq<duckdb::LambdaExpression>(std::move(names), Value(value->operands[0]));
  }
  const auto* constant = value->If<bound::Constant>();
  if (constant != nullptr && constant->is_written && value->type.kind == Kind::kString)
    return ConstantExpression::String(constant->value.bytes());
  if (constant != nullptr && constant->is_written && value->type.kind == Kind::kInt)
    return ConstantExpression::Integer(constant->value.integer());
  return value->type.is_interval() ? Typed(Value(value), {Kind::kCalendar}) : Value(value);
}

Printer::Parsed Printer::Typed(Parsed value, const spark::DataType& type) {
  duckdb::vector<Parsed> arguments;
  arguments.push_back(ConstantExpression::Integer(std::ssize(sources_.expressions)));
  arguments.push_back(std::move(value));
  sources_.expressions.push_back(bound::NativeCall("", {}, type));
  return Function(kBuildName, std::move(arguments));
}

Printer::Parsed Printer::SubqueryOf(const bound::Node& node, bool is_filter) {
  using enum bound::Subquery::Kind;
  const bound::Subquery& subquery = *node.If<bound::Subquery>();
  if (node.operands.size() > 1 && (subquery.kind == kNotIn || !subquery.outer.empty()))
    return Value(AsExists(node));
  auto printed = make_uniq<duckdb::SubqueryExpression>();
  printed->SubqueryMutable() = make_uniq<duckdb::SelectStatement>();
  printed->SubqueryMutable()->node = Query(subquery.query);
  printed->GetSubqueryTypeMutable() = subquery.kind == kScalar   ? duckdb::SubqueryType::SCALAR
                                      : subquery.kind == kExists ? duckdb::SubqueryType::EXISTS
                                                                 : duckdb::SubqueryType::ANY;
  if (subquery.kind < kIn) return printed;
  duckdb::vector<Parsed> values;
  for (const Expr& value : node.operands) values.push_back(Value(value));
  printed->GetChildMutable() =
      values.size() == 1 ? std::move(values[0]) : Function("row", std::move(values));
  printed->GetComparisonTypeMutable() = ExpressionType::COMPARE_EQUAL;
  Parsed test = std::move(printed);
  if (subquery.kind == kNotIn) test = Operator(ExpressionType::OPERATOR_NOT, std::move(test));
  return is_filter || subquery.gives_null
             ? std::move(test)
             : Operator(ExpressionType::OPERATOR_COALESCE, std::move(test),
                        ConstantExpression::Boolean(false));
}

duckdb::vector<duckdb::OrderByNode> Printer::Keys(const std::vector<bound::SortKey>& keys) {
  duckdb::vector<duckdb::OrderByNode> orders;
  for (const bound::SortKey& key : keys) {
    orders.emplace_back(
        key.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
        key.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST
                        : duckdb::OrderByNullType::NULLS_LAST,
        Value(key.value));
  }
  return orders;
}

Printer::Computed Printer::Results(const std::vector<bound::Summary>& calls) {
  Computed computed;
  for (const bound::Summary& call : calls) {
    if (IsUsed(call.result.id)) computed.emplace_back(call.result.id, SummaryOf(call));
  }
  return computed;
}

Printer::Parsed Printer::SummaryOf(const bound::Summary& call) {
  duckdb::vector<Parsed> arguments;
  const auto* native = std::get_if<std::string>(&call.function);
  const std::string name = native != nullptr ? *native : kAccumulateName;
  if (native == nullptr) {
    arguments.push_back(ConstantExpression::Integer(std::ssize(sources_.expressions)));
    sources_.expressions.push_back(bound::Make(bound::Call{std::get<size_t>(call.function)},
                                               call.arguments, call.result.type,
                                               call.arguments[0]->offset));
  }
  const bool is_python = name == spark::kPythonWindow;
  if (is_python) arguments.push_back(PositionOf(sources_, call.arguments[0]));
  for (const Expr& argument : std::span(call.arguments).subspan(is_python ? 1 : 0))
    arguments.push_back(name == "grouping" ? Leaf(argument, false) : Value(argument));
  Parsed printed;
  if (call.over) {
    printed = WindowOf(call, name, std::move(arguments));
  } else if (name == "grouping") {
    printed = make_uniq<duckdb::OperatorExpression>(ExpressionType::GROUPING_FUNCTION,
                                                    std::move(arguments));
  } else {
    auto order = make_uniq<duckdb::OrderModifier>();
    order->orders = Keys(call.order);
    printed = make_uniq<duckdb::FunctionExpression>(
        duckdb::Identifier(name), std::move(arguments),
        call.filter ? Value(call.filter, true) : nullptr, std::move(order), call.distinct);
  }
  return untyped_ ? std::move(printed) : Typed(std::move(printed), call.result.type);
}

Printer::Parsed Printer::WindowOf(const bound::Summary& call, const std::string& name,
                                  duckdb::vector<Parsed> arguments) {
  const bound::Over& over = *call.over;
  auto window = make_uniq<duckdb::WindowExpression>("", "", name);
  for (Parsed& argument : arguments)
    window->GetArgumentsMutable().emplace_back(std::move(argument));
  for (const Expr& key : over.partitions) window->PartitionsMutable().push_back(Value(key));
  window->OrderByMutable() = Keys(over.order);
  if (!over.order.empty() && over.order[0].value->type.is_interval())
    window->OrderByMutable()[0].expression = ForDuck(over.order[0].value);
  window->ArgOrdersMutable() = Keys(call.order);
  if (call.filter) window->FilterMutable() = Value(call.filter, true);
  window->DistinctMutable() = call.distinct;
  window->HasIgnoreNullsMutable() = window->IgnoreNullsMutable() = call.ignores_nulls;
  window->WindowStartMutable() = BoundaryOf(over.start, over.counts_rows);
  window->WindowEndMutable() = BoundaryOf(over.end, over.counts_rows);
  if (over.start.distance) window->StartExprMutable() = ForDuck(over.start.distance);
  if (over.end.distance) window->EndExprMutable() = ForDuck(over.end.distance);
  return window;
}

}  // namespace bergy
