#include "duck/ordering.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_order.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "duck/functions/functions.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::LogicalOperator;
using duckdb::unique_ptr;
using Node = duckdb::LogicalOperatorType;

bool IsDistinct(const LogicalOperator& node) {
  if (node.type == Node::LOGICAL_UNION) return !node.Cast<duckdb::LogicalSetOperation>().setop_all;
  return node.type == Node::LOGICAL_DISTINCT || node.type == Node::LOGICAL_EXCEPT ||
         node.type == Node::LOGICAL_INTERSECT;
}

class Reorderer {
 public:
  explicit Reorderer(duckdb::ClientContext& context) : context_(context) {}

  // Before the optimiser, which may do away with the select list under a DISTINCT.
  void Groups(LogicalOperator& node) const {
    for (const auto& child : node.children) Groups(*child);
    if (node.type == Node::LOGICAL_AGGREGATE_AND_GROUP_BY) {
      for (auto& key : node.Cast<duckdb::LogicalAggregate>().groups) AddZero(key);
    } else if (IsDistinct(node)) {
      for (const auto& child : node.children) AddZeros(*child);
    }
  }

  // After it, so that it still sees the bare columns.
  void Sorts(LogicalOperator& node) const {
    for (const auto& child : node.children) Sorts(*child);
    if (node.type == Node::LOGICAL_ORDER_BY) Keys(node.Cast<duckdb::LogicalOrder>().orders);
    if (node.type == Node::LOGICAL_TOP_N) {
      for (auto& order : node.Cast<duckdb::LogicalTopN>().orders) UseOrderKey(order);
    }
    for (auto& expression : node.expressions) {
      if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_WINDOW) {
        auto& window = expression->Cast<duckdb::BoundWindowExpression>();
        for (auto& key : window.PartitionsMutable()) AddZero(key);
        Keys(window.OrderByMutable());
        if (const auto& function = window.AggregateFunction())
          Extreme(*function, window.GetChildrenMutable(), window.BindInfoMutable());
      } else if (expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE) {
        auto& aggregate = expression->Cast<duckdb::BoundAggregateExpression>();
        if (const auto& order = aggregate.GetOrderBys()) Keys(order->orders);
        Extreme(aggregate.FunctionMutable(), aggregate.GetChildrenMutable(),
                aggregate.BindInfoMutable());
      }
    }
  }

 private:
  void AddZeros(LogicalOperator& node) const {
    if (node.type == Node::LOGICAL_PROJECTION) {
      for (auto& column : node.expressions) AddZero(column);
    } else if (node.type == Node::LOGICAL_UNION) {
      for (const auto& child : node.children) AddZeros(*child);
    }
  }

  // The sum is 0.0 for either zero, and is no longer the column itself.
  void AddZero(unique_ptr<Expression>& key) const {
    if (!key->GetReturnType().IsFloating()) return;
    const duckdb::Value zero = duckdb::Value::Numeric(key->GetReturnType(), 0);
    key = DuckCall(context_, "+", ArgumentsOf(std::move(key), Constant(zero)));
  }

  void UseOrderKey(duckdb::BoundOrderByNode& order) const {
    if (!order.expression->GetReturnType().IsNested()) return;
    order.expression = OrderKey(context_, std::move(order.expression));
    order.stats.reset();
  }

  void Keys(duckdb::vector<duckdb::BoundOrderByNode>& orders) const {
    for (duckdb::BoundOrderByNode& order : orders) {
      AddZero(order.expression);
      UseOrderKey(order);
    }
  }

  // min and max of nested values go by their keys.
  void Extreme(duckdb::BoundAggregateFunction& function, Arguments& arguments,
               unique_ptr<duckdb::FunctionData>& data) const {
    const duckdb::Identifier name = function.GetName();
    if ((name != "min" && name != "max" && name != "arg_min" && name != "arg_max") ||
        arguments.empty() || !arguments.back()->GetReturnType().IsNested()) {
      return;
    }
    if (arguments.size() == 1) arguments.push_back(arguments[0]->Copy());
    arguments[1] = OrderKey(context_, std::move(arguments[1]));
    auto& entry = duckdb::Catalog::GetEntry<duckdb::AggregateFunctionCatalogEntry>(
        context_, duckdb::QualifiedName(SYSTEM_CATALOG, DEFAULT_SCHEMA,
                                        name.EndsWith("min") ? "arg_min" : "arg_max"));
    const auto chosen = entry.functions.GetFunctionByArguments(
        context_, {arguments[0]->GetReturnType(), arguments[1]->GetReturnType()});
    const auto bound =
        duckdb::FunctionBinder(context_).BindAggregateFunction(chosen, std::move(arguments));
    function = bound->Function();
    arguments = std::move(bound->GetChildrenMutable());
    data = std::move(bound->BindInfoMutable());
  }

  duckdb::ClientContext& context_;
};

}  // namespace

duckdb::OptimizerExtension SparkOrdering() {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                       unique_ptr<LogicalOperator>& plan) {
    Reorderer(input.context).Groups(*plan);
  };
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                   unique_ptr<LogicalOperator>& plan) {
    Guarded([&] { Reorderer(input.context).Sorts(*plan); });
  };
  return extension;
}

}  // namespace bergy
