#include "duck/optimizer.h"

#include <algorithm>
#include <array>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

namespace bergy {
namespace {

using enum duckdb::OptimizerType;

// A pass is here because it makes some real query faster, and the query generator finds no
// difference with it. So a new release of DuckDB turns nothing on by itself.
constexpr auto kAllowed = std::to_array({
    BUILD_SIDE_PROBE_SIDE,
    COLUMN_LIFETIME,
    COMMON_AGGREGATE,
    COMMON_SUBEXPRESSIONS,
    COMPRESSED_MATERIALIZATION,
    CTE_FILTER_PUSHER,
    CTE_INLINING,
    DELIMINATOR,
    DUPLICATE_GROUPS,
    EMPTY_RESULT_PULLUP,
    EXPRESSION_REWRITER,
    FILTER_PULLUP,
    FILTER_PUSHDOWN,
    GROUPING_SETS,
    IN_CLAUSE,
    JOIN_FILTER_PUSHDOWN,
    JOIN_ORDER,
    LIMIT_PUSHDOWN,
    OUTER_JOIN_SIMPLIFICATION,
    REORDER_FILTER,
    ROW_GROUP_PRUNER,
    STATISTICS_PROPAGATION,
    TOP_N,
    UNUSED_COLUMNS,
});

using Node = duckdb::LogicalOperatorType;

// Whether leaving out rows of a scan could change the rows that have NULL in its columns: those
// that an outer join fills in, and subtotals.
bool DerivesNulls(const duckdb::LogicalOperator& node) {
  if (node.type == Node::LOGICAL_COMPARISON_JOIN &&
      duckdb::IsRightOuterJoin(node.Cast<duckdb::LogicalComparisonJoin>().join_type)) {
    return true;
  }
  if (node.type == Node::LOGICAL_AGGREGATE_AND_GROUP_BY &&
      node.Cast<duckdb::LogicalAggregate>().grouping_sets.size() > 1) {
    return true;
  }
  return std::ranges::any_of(node.children, [](const auto& child) { return DerivesNulls(*child); });
}

// ORDER BY with LIMIT tells its scans to skip what would come too late. But NULLs may come first.
void KeepScansWhole(duckdb::LogicalOperator& node) {
  if (node.type == Node::LOGICAL_TOP_N && DerivesNulls(node))
    node.Cast<duckdb::LogicalTopN>().dynamic_filter.reset();
  for (const auto& child : node.children) KeepScansWhole(*child);
}

}  // namespace

std::set<duckdb::OptimizerType> DisabledPasses(bool optimize) {
  std::set<duckdb::OptimizerType> passes;
  for (const std::string& name : duckdb::ListAllOptimizers())
    passes.insert(duckdb::OptimizerTypeFromString(name));
  passes.erase(EXTENSION);  // Bergy's own
  if (optimize) {
    for (const duckdb::OptimizerType pass : kAllowed) passes.erase(pass);
  }
  return passes;
}

duckdb::OptimizerExtension PlanRepairs() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                                   duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
    KeepScansWhole(*plan);
  };
  return extension;
}

}  // namespace bergy
