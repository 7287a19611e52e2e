#include "duck/functions/functions.h"

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "duck/scan/sources.h"
#include "duck/spark_values.h"
#include "spark/plan/build.h"

namespace bergy {
namespace {

// The optimiser takes the place off a filter that it moves, but an Operation still knows it.
std::optional<size_t> PlaceOf(const duckdb::Expression& call) {
  if (call.HasQueryLocation()) return call.GetQueryLocation().offset;
  const auto* operation =
      dynamic_cast<const Operation*>(call.Cast<duckdb::BoundFunctionExpression>().BindInfo().get());
  return operation != nullptr ? operation->node->offset : std::nullopt;
}

}  // namespace

duckdb::ScalarFunction GenericFunction(const std::string& name, size_t count,
                                       duckdb::scalar_function_t run,
                                       duckdb::bind_scalar_function_t bind) {
  auto guarded = [run = std::move(run)](duckdb::DataChunk& input, duckdb::ExpressionState& state,
                                        duckdb::Vector& result) {
    RunAt(PlaceOf(state.expr), [&] { run(input, state, result); });
  };
  duckdb::ScalarFunction function(duckdb::Identifier(name),
                                  duckdb::vector<LogicalType>(count, LogicalType::ANY),
                                  LogicalType::ANY, std::move(guarded), bind);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return function;
}

duckdb::unique_ptr<duckdb::Expression> DuckCast(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value,
                                                const LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), type);
}

duckdb::ScalarFunction Variadic(duckdb::ScalarFunction function) {
  function.GetSignature().AddArgs("more", LogicalType::ANY);
  return function;
}

bound::Expr ExpressionAt(duckdb::ClientContext& context, const duckdb::Expression& position) {
  const duckdb::Value& number = position.Cast<duckdb::BoundConstantExpression>().GetValue();
  return Sources::Of(context).expressions.at(number.GetValue<uint64_t>());
}

duckdb::unique_ptr<duckdb::FunctionData> Operation::Bind(duckdb::BindScalarFunctionInput& input) {
  duckdb::ClientContext& context = input.GetClientContext();
  bound::Expr node = ExpressionAt(context, *input.GetArguments()[0]);
  input.GetBoundFunction().SetReturnType(ToDuck(node->type));
  return duckdb::make_uniq<Operation>(std::move(node), SessionZone(context));
}

duckdb::unique_ptr<duckdb::Expression> Constant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

duckdb::unique_ptr<duckdb::Expression> DuckCall(duckdb::ClientContext& context,
                                                std::string_view name, Arguments arguments) {
  duckdb::ErrorData failure;
  auto call = duckdb::FunctionBinder(context).BindScalarFunction(
      DEFAULT_SCHEMA, duckdb::Identifier(name), std::move(arguments), failure);
  if (call) return call;
  failure.Throw();
}

duckdb::unique_ptr<duckdb::Expression> OrderKey(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value) {
  const bound::Expr call =
      bound::CallOf("_order", {bound::Null(ToDataType(value->GetReturnType()))});
  const duckdb::Value position = duckdb::Value::UBIGINT(Sources::Of(context).AddOperation(call));
  return DuckCall(context, "bergy_run", ArgumentsOf(Constant(position), std::move(value)));
}

const duckdb::Expression* CastOperand(const duckdb::Expression& expression) {
  using Cast = duckdb::BoundCastExpression;
  if (!Cast::IsCast(expression)) return nullptr;
  const auto& cast = expression.Cast<duckdb::BoundFunctionExpression>();
  return Cast::IsTryCast(cast) ? nullptr : &Cast::Child(cast);
}

}  // namespace bergy
