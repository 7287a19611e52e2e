#include "duck/functions/stand_in.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <limits>
#include <type_traits>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"
#include "spark/plan/build.h"
#include "spark/plan/folding.h"
#include "spark/types/rounding.h"

namespace bergy {
namespace {

template <typename Number>
std::vector<idx_t> RowsAtLimit(duckdb::Vector& vector, idx_t count) {
  constexpr Number kLargest = std::numeric_limits<Number>::max();
  duckdb::UnifiedVectorFormat given;
  vector.ToUnifiedFormat(given);
  const Number* values = duckdb::UnifiedVectorFormat::GetDataUnsafe<Number>(given);
  std::vector<idx_t> rows;
  // Hardly any has one, and a loop with no branch is the quickest to tell.
  const auto is_near_limit = [](Number value) {
    using Bits = std::make_unsigned_t<Number>;
    return static_cast<Bits>(static_cast<Bits>(value) - Bits{kLargest}) <= 2;
  };
  Number near = 0;
  if (const duckdb::sel_t* places = given.sel->data()) {
    for (idx_t row = 0; row < count; ++row) near |= is_near_limit(values[places[row]]);
  } else {
    for (idx_t row = 0; row < count; ++row) near |= is_near_limit(values[row]);
  }
  if (near == 0) return rows;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t place = given.sel->get_index(row);
    if ((values[place] == kLargest || values[place] == -kLargest) &&
        given.validity.RowIsValid(place))
      rows.push_back(row);
  }
  return rows;
}

void Recompute(duckdb::DataChunk& input, duckdb::Vector& result, const bound::Node& node,
               const spark::Zone& zone) {
  const spark::DataType& type = node.operands[0]->type;
  const auto find = type.kind == spark::Kind::kDate ? RowsAtLimit<int32_t> : RowsAtLimit<int64_t>;
  for (const idx_t row : find(input.data[0], input.size())) {
    const bound::Expr operand = bound::ConstantOf(FromDuck(input.data[0].GetValue(row)), type);
    RunAt(node.offset, [&] {
      const auto exact =
          bound::Fold(bound::Make(node.operation, {operand}, node.type), spark::Zone(zone));
      result.Flatten();
      if (exact) result.SetValue(row, ToDuck(*exact, result.GetType()));
    });
  }
}

// A cast between equal types is no call, so what stands for it is its operand.
bool IsWhole(const duckdb::BoundFunctionExpression& cast, const bound::Node& node) {
  return node.operands[0]->type != node.type &&
         cast.GetChildren()[0]->GetReturnType() == ToDuck(node.operands[0]->type);
}

}  // namespace

void StandIn(duckdb::Expression& call, const bound::Expr& node, const spark::Zone& zone) {
  using enum spark::Kind;
  if (call.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION ||
      node->operands.size() != 1)
    return;
  const spark::Kind from = node->operands[0]->type.kind;
  auto& bound = call.Cast<duckdb::BoundFunctionExpression>();
  // Bergy's own functions take their position first.
  if (bound.GetChildren().size() != 1 || node->type.is_nested()) return;
  const bool is_slow =
      from == kInstant || (node->type.kind == kDecimal &&
                           (from != kDecimal || node->type.precision > spark::kLongDigits));
  if (node->If<spark::Conversion>() != nullptr && duckdb::BoundCastExpression::IsCast(call) &&
      is_slow && IsWhole(bound, *node)) {
    return bound.FunctionMutable().SetFunctionCallback([node, zone](duckdb::DataChunk& input,
                                                                    duckdb::ExpressionState& state,
                                                                    duckdb::Vector& result) {
      RunAt(node->offset, [&] {
        CastVector(state.GetContext(), *node, zone, input.data[0], result, input.size());
      });
    });
  }
  if ((from != kDate && from != kLocal && from != kInstant) || node->type.kind == from) return;
  bound.FunctionMutable().SetFunctionCallback(
      [usual = bound.Function().GetFunctionCallback(), node, zone](
          duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
        usual(input, state, result);
        Recompute(input, result, *node, zone);
      });
}

}  // namespace bergy
