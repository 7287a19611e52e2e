#include "duck/binding.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner.hpp>
#include <functional>

#include "duck/functions/functions.h"
#include "duck/scan/pushdown.h"
#include "duck/scan/scan_binding.h"

namespace bergy {
namespace {

void Plan(duckdb::ClientContext& context, const std::string& query,
          const std::function<void(duckdb::Planner&)>& use) {
  duckdb::Parser parser(context);
  parser.ParseQuery(query);
  context.RunFunctionInTransaction([&] {
    duckdb::Planner planner(context);
    planner.binder->SetCanContainNulls(true);
    planner.CreatePlan(std::move(parser.statements.at(0)));
    use(planner);
  });
}

const duckdb::LogicalOperator& UnderCommonTables(const duckdb::LogicalOperator& node) {
  return node.type == duckdb::LogicalOperatorType::LOGICAL_MATERIALIZED_CTE
             ? UnderCommonTables(*node.children.at(1))
             : node;
}

// Under a WITH, the planner casts a bare NULL to an int.
const LogicalType& TypeWithNulls(const duckdb::Expression& item) {
  const LogicalType& type = item.GetReturnType();
  const duckdb::Expression* inner = CastOperand(item);
  return inner != nullptr &&
                 duckdb::ExpressionBinder::ExchangeNullType(inner->GetReturnType()) == type
             ? inner->GetReturnType()
             : type;
}

void AddColumnsOfTasks(const duckdb::LogicalOperator& node, std::set<std::string>& names) {
  for (const auto& child : node.children) AddColumnsOfTasks(*child, names);
  if (node.type != duckdb::LogicalOperatorType::LOGICAL_GET) return;
  const auto& get = node.Cast<duckdb::LogicalGet>();
  if (get.function.GetName() != kTableScanName) return;
  const auto& scan = get.bind_data->Cast<ScanBinding>();
  if (!scan.attached().scan.tasks) return;
  for (const duckdb::ColumnIndex& column : get.GetColumnIds())
    names.insert(scan.Column(column.GetPrimaryIndex()).name);
}

}  // namespace

std::set<std::string> BindColumnsOfTasks(duckdb::ClientContext& context, const std::string& query) {
  std::set<std::string> names;
  Plan(context, query,
       [&](const duckdb::Planner& planner) { AddColumnsOfTasks(*planner.plan, names); });
  return names;
}

std::vector<std::pair<std::string, LogicalType>> BindColumns(duckdb::ClientContext& context,
                                                             const std::string& query) {
  std::vector<std::pair<std::string, LogicalType>> columns;
  Plan(context, query, [&](const duckdb::Planner& planner) {
    const duckdb::LogicalOperator& select = UnderCommonTables(*planner.plan);
    const bool is_under_with = query.starts_with("WITH ") &&
                               select.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION;
    for (size_t i = 0; i < planner.names.size(); ++i) {
      columns.emplace_back(
          planner.names[i].GetIdentifierName(),
          is_under_with ? TypeWithNulls(*select.expressions[i]) : planner.types[i]);
    }
  });
  return columns;
}

Condition BindCondition(duckdb::ClientContext& context, const std::string& query,
                        const std::vector<Field>& columns) {
  Condition condition;
  Plan(context, query, [&](duckdb::Planner& planner) {
    // Only expressions are simplified, so the plan keeps its shape: the filter is just under the
    // select list, and the table is at the far left.
    duckdb::Optimizer(*planner.binder, context).rewriter.VisitOperator(*planner.plan);
    const duckdb::LogicalOperator* select = &UnderCommonTables(*planner.plan);
    const duckdb::LogicalOperator& filter = *select->children.at(0);
    const duckdb::LogicalOperator* leftmost = &filter;
    while (!leftmost->children.empty()) leftmost = leftmost->children[0].get();
    if (select->type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION ||
        filter.type != duckdb::LogicalOperatorType::LOGICAL_FILTER ||
        leftmost->type != duckdb::LogicalOperatorType::LOGICAL_GET) {
      return;
    }
    const ColumnResolver resolve = ResolverFor(leftmost->Cast<duckdb::LogicalGet>(), columns);
    std::vector<Predicate> may;
    std::vector<Predicate> must;
    for (const auto& test : filter.expressions) {
      may.push_back(ToPredicate(context, *test, resolve));
      must.push_back(ToStrictPredicate(context, *test, resolve));
    }
    condition = {AllOf(std::move(may)), AllOf(std::move(must))};
  });
  return condition;
}

}  // namespace bergy
