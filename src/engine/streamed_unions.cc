#include "engine/streamed_unions.h"

#include <algorithm>
#include <duckdb/planner/logical_operator.hpp>
#include <duckdb/storage/storage_info.hpp>

namespace bergy {
namespace {

using duckdb::LogicalOperator;
using Kind = duckdb::LogicalOperatorType;

// What DuckDB takes for the work of one thread. How many threads a scan gets does not depend on it.
constexpr duckdb::idx_t kFewRows = 2 * DEFAULT_ROW_GROUP_SIZE;

void ExpectFewRows(duckdb::ClientContext& context, LogicalOperator& node) {
  if (node.children.empty())
    node.SetEstimatedCardinality(std::min(node.EstimateCardinality(context), kFewRows));
  for (const auto& child : node.children) ExpectFewRows(context, *child);
}

void FindUnions(duckdb::ClientContext& context, LogicalOperator& node) {
  if (node.type == Kind::LOGICAL_UNION) return ExpectFewRows(context, node);
  // These take all their rows before they give any.
  if (node.type == Kind::LOGICAL_ORDER_BY || node.type == Kind::LOGICAL_TOP_N ||
      node.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY) {
    return;
  }
  for (const auto& child : node.children) FindUnions(context, *child);
}

}  // namespace

duckdb::OptimizerExtension StreamedUnions() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                   duckdb::unique_ptr<LogicalOperator>& plan) {
    FindUnions(input.context, *plan);
  };
  return extension;
}

}  // namespace bergy
