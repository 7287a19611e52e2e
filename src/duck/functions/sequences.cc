#include "duck/functions/sequences.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>

#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

// Each branch of a UNION and each level of a recursion goes on from where the last one stopped.
struct Sequence final : duckdb::FunctionData {
  Sequence(const spark::Function& drawing, std::shared_ptr<spark::Call> state)
      : function(drawing), call(std::move(state)) {}

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<Sequence>(function, call);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return call == other.Cast<Sequence>().call;
  }

  const spark::Function& function;
  std::shared_ptr<spark::Call> call;
};

duckdb::unique_ptr<duckdb::FunctionData> BindDraw(duckdb::BindScalarFunctionInput& input) {
  duckdb::ClientContext& context = input.GetClientContext();
  const bound::Expr node = ExpressionAt(context, *input.GetArguments()[0]);
  input.GetBoundFunction().SetReturnType(ToDuck(node->type));
  return duckdb::make_uniq<Sequence>(
      spark::FunctionAt(node->If<bound::Call>()->function),
      std::make_shared<spark::Call>(CallFor(*node, SessionZone(context))));
}

void Draw(duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& sequence =
      state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<Sequence>();
  RunOnVectors(sequence.function, *sequence.call, ArgumentVectors(input), input.size(), result);
}

bool Draws(const duckdb::LogicalOperator& node) {
  bool draws = false;
  for (const auto& expression : node.expressions) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundFunctionExpression>(
        *expression, [&](const duckdb::BoundFunctionExpression& call) {
          draws = draws || call.Function().GetName() == kDrawName;
        });
  }
  return draws;
}

// No filter passes a LIMIT.
void AddBarriers(duckdb::LogicalOperator& node) {
  constexpr int64_t kAllRows = int64_t{1} << 61;
  for (auto& child : node.children) {
    AddBarriers(*child);
    if (child->type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION || !Draws(*child)) continue;
    auto limit = duckdb::make_uniq<duckdb::LogicalLimit>(
        duckdb::BoundLimitNode::ConstantValue(kAllRows), duckdb::BoundLimitNode());
    limit->children.push_back(std::move(child));
    child = std::move(limit);
  }
}

}  // namespace

duckdb::ScalarFunction DrawFunction() {
  duckdb::ScalarFunction function = Variadic(GenericFunction(kDrawName, 1, Draw, BindDraw));
  function.SetVolatile();
  return function;
}

bool HasSequence(const bound::Expr& value) {
  const auto* call = value->If<bound::Call>();
  return value->is_random && ((call != nullptr && spark::FunctionAt(call->function).is_random) ||
                              std::ranges::any_of(value->operands, HasSequence));
}

duckdb::OptimizerExtension SequenceBarriers() {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                                       duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
    AddBarriers(*plan);
  };
  return extension;
}

}  // namespace bergy
