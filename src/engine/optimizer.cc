#include "engine/optimizer.h"

#include <array>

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

}  // namespace bergy
