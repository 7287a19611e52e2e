#include "duck/row_width.h"

#include <duckdb/common/types/row/tuple_data_layout.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/storage/storage_info.hpp>

#include "duck/duck.h"

namespace bergy {
namespace {

using duckdb::LogicalOperator;
using Node = duckdb::LogicalOperatorType;

// The rest of a block is for what an operator adds to a row, such as a hash or a sort key.
constexpr idx_t kWidest = DEFAULT_BLOCK_ALLOC_SIZE - 1024;

idx_t WidthOf(duckdb::vector<LogicalType> types) {
  duckdb::TupleDataLayout layout;
  layout.Initialize(std::move(types), duckdb::TupleDataValidityType::CAN_HAVE_NULL_VALUES);
  return layout.GetRowWidth();
}

idx_t GroupWidth(duckdb::LogicalAggregate& node) {
  if (node.groups.empty()) return 0;
  duckdb::vector<LogicalType> keys = node.types;
  keys.resize(node.groups.size());
  idx_t width = WidthOf(std::move(keys));
  for (const auto& each : node.expressions)
    width += duckdb::AggregateObject(each->Cast<duckdb::BoundAggregateExpression>()).payload_size;
  return width;
}

// Of the rows that `node` holds, without the bytes of long strings and the items of lists.
idx_t HeldWidth(LogicalOperator& node) {
  switch (node.type) {
    case Node::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return GroupWidth(node.Cast<duckdb::LogicalAggregate>());
    case Node::LOGICAL_COMPARISON_JOIN:
    case Node::LOGICAL_DELIM_JOIN:
    case Node::LOGICAL_DISTINCT:
    case Node::LOGICAL_EXCEPT:
    case Node::LOGICAL_INTERSECT:
    case Node::LOGICAL_ORDER_BY:
    case Node::LOGICAL_WINDOW:
      return WidthOf(node.children.back()->types);
    default:
      return 0;
  }
}

void RequireNarrowRows(LogicalOperator& node) {
  if (const idx_t width = HeldWidth(node); width > kWidest) {
    throw Unsupported(
        "too many columns to group, sort or join: a row would take {} KB, and the limit is {} KB",
        (width + 1023) >> 10, kWidest >> 10)
        .WithHint("use fewer columns or aggregates at a time");
  }
  for (const auto& child : node.children) RequireNarrowRows(*child);
}

}  // namespace

duckdb::OptimizerExtension RowWidthLimit() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                                   duckdb::unique_ptr<LogicalOperator>& plan) {
    plan->ResolveOperatorTypes();
    Guarded([&] { RequireNarrowRows(*plan); });
  };
  return extension;
}

}  // namespace bergy
