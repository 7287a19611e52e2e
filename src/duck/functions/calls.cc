// Calls of the dialect's functions. Once its arguments' types are known, a call becomes one of
// DuckDB's own where that gives the same answer, and otherwise runs the dialect's code on each row.

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "duck/spark_values.h"
#include "spark/functions/function.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::unique_ptr;
using duckdb::Vector;

// bergy_run(function, NULL::result, argument, ...)
constexpr size_t kFirstArgument = 2;

struct Running final : duckdb::FunctionLocalState {
  const spark::Function* function = nullptr;
  spark::Call call;
};

unique_ptr<duckdb::FunctionLocalState> StartRunning(duckdb::ExpressionState& state,
                                                    const duckdb::BoundFunctionExpression& bound,
                                                    duckdb::FunctionData* /*data*/) {
  return Guarded([&] {
    auto running = duckdb::make_uniq<Running>();
    running->function = &spark::FunctionAt(std::stoul(ConstantText(*bound.GetChildren()[0])));
    spark::Call& call = running->call;
    for (size_t i = kFirstArgument; i < bound.GetChildren().size(); ++i)
      call.types.push_back(ToDataType(bound.GetChildren()[i]->GetReturnType()));
    call.values.resize(call.types.size());
    call.result = ToDataType(bound.GetReturnType());
    if (state.HasContext()) call.zone = SessionZone(state.GetContext());
    return running;
  });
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

duckdb::ScalarFunction RunFunction() {
  duckdb::ScalarFunction function =
      Variadic(GenericFunction("bergy_run", kFirstArgument, RunRows, TypedAsSecond));
  function.SetInitStateCallback(StartRunning);
  return function;
}

spark::Argument Describe(duckdb::ClientContext& context, const Expression& argument) {
  const auto constant = [&](const spark::DataType& type) -> std::optional<Literal> {
    duckdb::Value value;
    if (!argument.IsFoldable() ||
        !duckdb::ExpressionExecutor::TryEvaluateScalar(
            context, *SparkCast(context, argument.Copy(), ToDuck(type)), value)) {
      return std::nullopt;
    }
    const Vector vector(value, duckdb::count_t(1));
    return ValueReader(vector).At(0);
  };
  return {ToDataType(argument.GetReturnType()), LiteralDigits(argument), constant};
}

unique_ptr<Expression> Case(Arguments parts, const LogicalType& type) {
  auto choice = duckdb::make_uniq<duckdb::BoundCaseExpression>(type);
  for (size_t i = 0; i + 1 < parts.size(); i += 2)
    choice->CaseChecksMutable().push_back({std::move(parts[i]), std::move(parts[i + 1])});
  choice->ElseMutable() =
      parts.size() % 2 == 1 ? std::move(parts.back()) : Constant(duckdb::Value(type));
  return choice;
}

unique_ptr<Expression> Coalesce(Arguments values, const LogicalType& type) {
  auto first = duckdb::make_uniq<duckdb::BoundOperatorExpression>(
      duckdb::ExpressionType::OPERATOR_COALESCE, type);
  first->GetChildrenMutable() = std::move(values);
  return first;
}

}  // namespace

unique_ptr<Expression> SparkCall(duckdb::ClientContext& context, const std::string& name,
                                 Arguments arguments) {
  std::vector<spark::Argument> given;
  for (const auto& argument : arguments) given.push_back(Describe(context, *argument));
  const spark::Binding binding = spark::Bind(name, given);
  const LogicalType result = ToDuck(binding.result);
  const std::string_view shortcut = binding.shortcut;
  if (shortcut == spark::kFirstArgument && binding.types[0] == given[0].type)
    return SparkCast(context, std::move(arguments[0]), result);
  arguments.resize(binding.types.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = SparkCast(context, std::move(arguments[i]), ToDuck(binding.types[i]));
  if (shortcut == spark::kFirstArgument) return SparkCast(context, std::move(arguments[0]), result);
  // DuckDB's optimiser would turn -x <= NaN into x >= NaN.
  if (shortcut == "-" && arguments.size() == 1 && result.IsFloating()) {
    arguments.push_back(Constant(duckdb::Value::Numeric(result, -1)));
    return DuckCall(context, "*", std::move(arguments));
  }
  if (shortcut == "case") return Case(std::move(arguments), result);
  if (shortcut == "coalesce") return Coalesce(std::move(arguments), result);
  if (shortcut.empty() || shortcut.starts_with("bergy_decimal"))
    arguments.insert(arguments.begin() + (shortcut.empty() ? 0 : 1),
                     Constant(duckdb::Value(result)));
  if (shortcut.empty())
    arguments.insert(arguments.begin(), Constant(duckdb::Value::UBIGINT(binding.function)));
  return DuckCast(
      context, DuckCall(context, shortcut.empty() ? "bergy_run" : shortcut, std::move(arguments)),
      result);
}

std::vector<duckdb::ScalarFunction> CallFunctions() {
  const auto expand = [](duckdb::FunctionBindExpressionInput& input) {
    const std::string name = ConstantText(*input.children[0]);
    const duckdb::QueryLocation place = input.children[0]->GetQueryLocation();
    input.children.erase(input.children.begin());
    return Placing(place,
                   [&] { return SparkCall(input.context, name, std::move(input.children)); });
  };
  return {RunFunction(), Variadic(Macro("bergy_call", 1, expand))};
}

}  // namespace bergy
