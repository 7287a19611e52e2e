#include "duck/python/call.h"

#include <arrow/record_batch.h>

#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "duck/arrow/arrow_import.h"
#include "duck/arrow/spark_form.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

duckdb::unique_ptr<duckdb::FunctionData> BindPython(duckdb::BindScalarFunctionInput& input) {
  duckdb::ClientContext& context = input.GetClientContext();
  const bound::Expr node = ExpressionAt(context, *input.GetArguments()[0]);
  input.GetBoundFunction().SetReturnType(ToDuck(node->type));
  return duckdb::make_uniq<PythonBinding>(context, *node);
}

struct OpenIterator final : duckdb::FunctionLocalState {
  std::unique_ptr<PythonTask> task;
};

// For a call that no operator has taken, such as one in a branch of a CASE.
void RunPython(duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const PythonBinding& binding = *PythonBinding::Of(state.expr);
  if (binding.function().gives_rows())
    throw Unsupported("function {} is not supported in this place", binding.function().name);
  const idx_t count = input.size();
  if (count == 0) return;
  duckdb::DataChunk operands;
  for (idx_t i = 1; i < input.ColumnCount(); ++i)
    operands.data.emplace_back(input.data[i].GetType(), 0).Reference(input.data[i]);
  operands.SetCardinalityUnsafe(count);
  auto& task = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<OpenIterator>().task;
  binding.Run(state.GetContext(), task, operands, result);
}

}  // namespace

PythonBinding::PythonBinding(duckdb::ClientContext& context, const bound::Node& node) {
  const bound::Native& call = *node.If<bound::Native>();
  std::vector<bound::Column> inputs;
  for (const bound::Expr& operand : node.operands)
    inputs.push_back({{}, fmt::format("_{}", inputs.size()), operand->type});
  std::vector<bound::Column> outputs = {{{}, "result", node.type}};
  if (call.python->gives_rows()) {
    has_groups = inputs[0].type.kind != spark::Kind::kNull;
    inputs.push_back({{}, "starts", {spark::Kind::kBoolean}});
    outputs = {{{}, "result", node.type.children[0]}, {{}, "parent", {spark::Kind::kInt}}};
  }
  form = SparkFormFor(inputs, kPythonBatchBytes);
  job = std::make_shared<PythonJob>(call, form.schema, SparkSchemaOf(outputs),
                                    [&context] { context.InterruptCheck(); });
}

void PythonBinding::Run(duckdb::ClientContext& context, std::unique_ptr<PythonTask>& task,
                        duckdb::DataChunk& operands, duckdb::Vector& result) const {
  const idx_t count = operands.size();
  BatchBuilder builder(context, form, count);
  builder.Append(operands);
  if (!task) task = Start();
  const bool goes_on = function().kind == spark::PythonFunction::Kind::kIterator;
  task->Send(goes_on ? PythonTask::Request::kRows : PythonTask::Request::kLastRows,
             builder.Finish());
  const PythonTask::Reply reply = task->Receive();
  if (!goes_on) task.reset();
  ArrowImporter().Import(Results(reply, count), 0, count, result);
}

const PythonBinding* PythonBinding::Of(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.Function().GetName() == kPythonName ? &call.BindInfo()->Cast<PythonBinding>()
                                                  : nullptr;
}

const arrow::Array& PythonBinding::Results(const PythonTask::Reply& reply, idx_t count) const {
  if (!reply.rows || std::cmp_not_equal(reply.rows->num_rows(), count))
    throw Corrupt("function {} did not give a result for each row", function().name);
  return *reply.rows->column(0);
}

// Being volatile, it is never run twice for a row, nor on a value that is in no row.
duckdb::ScalarFunction PythonScalarFunction() {
  duckdb::ScalarFunction function =
      Variadic(GenericFunction(kPythonName, 1, RunPython, BindPython));
  function.SetVolatile();
  function.SetInitStateCallback(
      [](auto&, auto&, auto*) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
        return duckdb::make_uniq<OpenIterator>();
      });
  return function;
}

}  // namespace bergy
