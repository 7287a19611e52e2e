// Runs the functions in spark/functions.

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "duck/spark_values.h"
#include "spark/functions/function.h"

namespace bergy {
namespace {

using duckdb::Vector;

constexpr size_t kFirstArgument = 1;

struct Running final : duckdb::FunctionLocalState {
  const spark::Function* function = nullptr;
  spark::Call call;
};

duckdb::unique_ptr<duckdb::FunctionLocalState> StartRunning(
    duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& /*bound*/,
    duckdb::FunctionData* data) {
  const auto& operation = data->Cast<Operation>();
  auto running = duckdb::make_uniq<Running>();
  running->function = &spark::FunctionAt(operation.node->If<bound::Call>()->function);
  running->call = CallFor(*operation.node, operation.zone);
  return running;
}

void RunRows(duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
  if (input.size() == 0) return;
  auto& running = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<Running>();
  if (running.function->kernel.loop != nullptr)
    return RunKernel(*running.function, running.call, input, kFirstArgument, result);
  std::vector<std::pair<Literal*, ValueReader>> varying;
  varying.reserve(running.call.size());
  for (size_t i = 0; i < running.call.size(); ++i) {
    Vector& column = input.data[i + kFirstArgument];
    if (column.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR) {
      running.call.values[i] = ValueReader(column).At(0);
    } else {
      varying.emplace_back(&running.call.values[i], ValueReader(column));
    }
  }
  for (idx_t row = 0; row < input.size(); ++row) {
    for (const auto& [value, reader] : varying) *value = reader.At(row);
    WriteValue(spark::Run(*running.function, running.call), result, row);
  }
}

}  // namespace

duckdb::ScalarFunction RunFunction() {
  duckdb::ScalarFunction function =
      Variadic(GenericFunction("bergy_run", kFirstArgument, RunRows, Operation::Bind));
  function.SetInitStateCallback(StartRunning);
  return function;
}

}  // namespace bergy
