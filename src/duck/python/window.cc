// An aggregate in Python over a window. It is DuckDB's `list` with another last step, so a frame
// that many rows share is gathered and sent only once.

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>

#include "duck/python/call.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

struct Gathering final : duckdb::FunctionData {
  Gathering(duckdb::ClientContext& client, PythonBinding python,
            std::shared_ptr<duckdb::BoundAggregateExpression> rows)
      : context(client), binding(std::move(python)), list(std::move(rows)) {}

  template <typename Input>
  static const Gathering& Of(const Input& input) {
    return input.bind_data->template Cast<Gathering>();
  }

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<Gathering>(context, binding, list);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return list == other.Cast<Gathering>().list;
  }

  duckdb::ClientContext& context;
  PythonBinding binding;
  std::shared_ptr<duckdb::BoundAggregateExpression> list;
};

duckdb::unique_ptr<duckdb::FunctionData> BindGathering(duckdb::BindAggregateFunctionInput& input) {
  duckdb::ClientContext& context = input.GetClientContext();
  const bound::Expr node = ExpressionAt(context, *input.GetArguments()[0]);
  input.GetBoundFunction().SetReturnType(ToDuck(node->type));
  auto& entry = duckdb::Catalog::GetEntry<duckdb::AggregateFunctionCatalogEntry>(
      context, duckdb::QualifiedName(SYSTEM_CATALOG, DEFAULT_SCHEMA, "list"));
  const LogicalType& row = input.GetArguments()[1]->GetReturnType();
  auto list = duckdb::FunctionBinder(context).BindAggregateFunction(
      entry.functions.GetFunctionByArguments(context, {row}),
      ArgumentsOf(input.GetArguments()[1]->Copy()));
  return duckdb::make_uniq<Gathering>(
      context, PythonBinding(context, *node),
      std::shared_ptr<duckdb::BoundAggregateExpression>(list.release()));
}

idx_t GatheredSize(duckdb::AggregateStateInput& input) {
  const auto& list = *Gathering::Of(input).list;
  duckdb::AggregateStateInput inner(list.Function(), list.BindInfo().get());
  return list.Function().GetStateSizeCallback()(inner);
}

void StartGathering(duckdb::AggregateStateInput& input, duckdb::data_ptr_t* states, idx_t count) {
  const auto& list = *Gathering::Of(input).list;
  duckdb::AggregateStateInput inner(list.Function(), list.BindInfo().get());
  list.Function().GetStateInitCallback()(inner, states, count);
}

void Gather(duckdb::Vector* values, duckdb::AggregateInputData& input, idx_t /*width*/,
            duckdb::Vector& states, idx_t count) {
  const auto& list = *Gathering::Of(input).list;
  duckdb::AggregateInputData inner(list, input.allocator, input.combine_type);
  list.Function().GetStateUpdateCallback()(values + 1, inner, 1, states, count);
}

void JoinGathered(duckdb::Vector& from, duckdb::Vector& to, duckdb::AggregateInputData& input,
                  idx_t count) {
  const auto& list = *Gathering::Of(input).list;
  duckdb::AggregateInputData inner(list, input.allocator, input.combine_type);
  list.Function().GetStateCombineCallback()(from, to, inner, count);
}

void SendGathered(duckdb::Vector& states, duckdb::AggregateFinalizeInputData& input,
                  duckdb::Vector& result, idx_t count, idx_t offset) {
  if (count == 0) return;
  const Gathering& self = Gathering::Of(input);
  duckdb::DataChunk frames;
  frames.data.emplace_back(self.list->GetReturnType(), count);
  duckdb::AggregateFinalizeInputData inner(*self.list, input.allocator);
  self.list->Function().GetStateFinalizeCallback()(states, inner, frames.data[0], count, 0);
  frames.SetChildCardinality(count);
  duckdb::Vector results(result.GetType(), count);
  std::unique_ptr<PythonTask> task;
  Guarded([&] { self.binding.Run(self.context, task, frames, results); });
  duckdb::VectorOperations::Copy(results, result, count, 0, offset);
}

}  // namespace

duckdb::AggregateFunction PythonWindowFunction() {
  duckdb::AggregateFunction function(duckdb::Identifier(spark::kPythonWindow),
                                     {LogicalType::ANY, LogicalType::ANY}, LogicalType::ANY,
                                     GatheredSize, StartGathering, Gather, JoinGathered,
                                     SendGathered, duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetBindCallback(BindGathering);
  function.SetFallible();
  return function;
}

}  // namespace bergy
