#include "duck/binding.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner.hpp>
#include <functional>

#include "duck/scan/pushdown.h"
#include "duck/spark_values.h"
#include "spark/analyzer/environment.h"

namespace bergy {
namespace {

using Statement = duckdb::unique_ptr<duckdb::SQLStatement>;
using enum duckdb::LogicalOperatorType;

void Plan(duckdb::ClientContext& context, Statement query,
          const std::function<void(duckdb::Planner&)>& use) {
  context.RunFunctionInTransaction([&] {
    duckdb::Planner planner(context);
    planner.CreatePlan(std::move(query));
    use(planner);
  });
}

const duckdb::LogicalOperator& UnderCommonTables(const duckdb::LogicalOperator& node) {
  return node.type == LOGICAL_MATERIALIZED_CTE ? UnderCommonTables(*node.children.at(1)) : node;
}

// A macro may hide an aggregate or an unnest, which the analyzer would know nothing of.
bool ChangesRows(const duckdb::LogicalOperator& select) {
  const auto type = select.children.empty() ? select.type : select.children[0]->type;
  return type == LOGICAL_AGGREGATE_AND_GROUP_BY || type == LOGICAL_UNNEST;
}

}  // namespace

std::optional<spark::EngineFunction> FindDuckFunction(duckdb::ClientContext& context,
                                                      const std::string& name) {
  using enum spark::EngineFunction;
  std::optional<spark::EngineFunction> kind;
  if (name.starts_with("bergy_")) return kind;
  context.RunFunctionInTransaction([&] {
    const duckdb::EntryLookupInfo wanted(
        duckdb::CatalogType::SCALAR_FUNCTION_ENTRY,
        duckdb::QualifiedName(SYSTEM_CATALOG, DEFAULT_SCHEMA, duckdb::Identifier(name)));
    auto entry = duckdb::Catalog::GetEntry(context, wanted, duckdb::OnEntryNotFound::RETURN_NULL);
    if (!entry) return;
    if (entry->type == duckdb::CatalogType::MACRO_ENTRY) kind = kScalar;
    if (entry->type == duckdb::CatalogType::AGGREGATE_FUNCTION_ENTRY) kind = kAggregate;
    if (entry->type == duckdb::CatalogType::WINDOW_FUNCTION_ENTRY) kind = kWindow;
    if (entry->type != duckdb::CatalogType::SCALAR_FUNCTION_ENTRY) return;
    const auto& first =
        entry->Cast<duckdb::ScalarFunctionCatalogEntry>().functions.GetFunctionByOffset(0);
    kind = first->GetStability() == duckdb::FunctionStability::VOLATILE ? kRandom : kScalar;
  });
  return kind;
}

std::optional<std::vector<bound::Column>> BindColumns(duckdb::ClientContext& context,
                                                      Statement call) {
  std::vector<bound::Column> columns;
  try {
    Plan(context, std::move(call), [&](const duckdb::Planner& planner) {
      for (size_t i = 0; i < planner.names.size() && !ChangesRows(*planner.plan); ++i) {
        columns.push_back(bound::NewColumn(
            planner.names[i].GetIdentifierName(),
            FindDataType(planner.types[i]).value_or(spark::DataType{spark::Kind::kString})));
      }
    });
  } catch (const duckdb::Exception&) {
    return std::nullopt;
  }
  return columns.empty() ? std::nullopt : std::optional(std::move(columns));
}

Condition BindCondition(duckdb::ClientContext& context, Statement query,
                        const std::vector<Field>& columns) {
  Condition condition;
  Plan(context, std::move(query), [&](duckdb::Planner& planner) {
    // Only expressions are simplified, so the plan keeps its shape: the filter is just under the
    // select list, and the table is at the far left.
    duckdb::Optimizer(*planner.binder, context).rewriter.VisitOperator(*planner.plan);
    const duckdb::LogicalOperator* select = &UnderCommonTables(*planner.plan);
    const duckdb::LogicalOperator& filter = *select->children.at(0);
    const duckdb::LogicalOperator* leftmost = &filter;
    while (!leftmost->children.empty()) leftmost = leftmost->children[0].get();
    if (select->type != LOGICAL_PROJECTION || filter.type != LOGICAL_FILTER ||
        leftmost->type != LOGICAL_GET) {
      return;
    }
    const ColumnResolver resolve = ResolverFor(leftmost->Cast<duckdb::LogicalGet>(), columns);
    std::vector<Predicate> may;
    std::vector<Predicate> must;
    for (const auto& test : filter.expressions) {
      may.push_back(ToPredicate(*test, resolve));
      must.push_back(ToStrictPredicate(*test, resolve));
    }
    condition = {AllOf(std::move(may)), AllOf(std::move(must))};
  });
  return condition;
}

}  // namespace bergy
