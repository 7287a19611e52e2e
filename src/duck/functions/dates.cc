#include "duck/functions/dates.h"

#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <limits>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"
#include "spark/plan/build.h"
#include "spark/plan/folding.h"

namespace bergy {
namespace {

template <typename Number>
void Recompute(duckdb::DataChunk& input, duckdb::Vector& result, const bound::Node& node,
               const spark::Zone& zone) {
  constexpr Number kLargest = std::numeric_limits<Number>::max();
  duckdb::UnifiedVectorFormat given;
  input.data[0].ToUnifiedFormat(given);
  const Number* values = duckdb::UnifiedVectorFormat::GetDataUnsafe<Number>(given);
  for (idx_t row = 0; row < input.size(); ++row) {
    const idx_t place = given.sel->get_index(row);
    if ((values[place] != kLargest && values[place] != -kLargest) ||
        !given.validity.RowIsValid(place))
      continue;
    const bound::Expr operand = bound::ConstantOf(int64_t{values[place]}, node.operands[0]->type);
    RunAt(node.offset, [&] {
      const auto exact =
          bound::Fold(bound::Make(node.operation, {operand}, node.type), spark::Zone(zone));
      result.Flatten();
      if (exact) result.SetValue(row, ToDuck(*exact, result.GetType()));
    });
  }
}

}  // namespace

void MendInfinities(duckdb::Expression& call, const bound::Expr& node, const spark::Zone& zone) {
  using enum spark::Kind;
  if (call.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION ||
      node->operands.size() != 1)
    return;
  const spark::Kind from = node->operands[0]->type.kind;
  auto& bound = call.Cast<duckdb::BoundFunctionExpression>();
  // Bergy's own functions take their position first.
  if ((from != kDate && from != kLocal && from != kInstant) || bound.GetChildren().size() != 1 ||
      node->type.kind == from || node->type.is_nested())
    return;
  const auto recompute = from == kDate ? Recompute<int32_t> : Recompute<int64_t>;
  bound.FunctionMutable().SetFunctionCallback(
      [usual = bound.Function().GetFunctionCallback(), recompute, node, zone](
          duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
        usual(input, state, result);
        recompute(input, result, *node, zone);
      });
}

}  // namespace bergy
