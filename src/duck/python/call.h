#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

#include "duck/arrow/batch_builder.h"
#include "duck/functions/functions.h"
#include "duck/python/host.h"

// Python's functions in DuckDB's plans. Each is printed as a scalar function, which the optimiser
// knows what to do with. After that, most calls become operators, which can gather large batches.
namespace bergy {

// Its arguments are a position in Sources, and then the operands.
inline constexpr const char* kPythonName = "bergy_python";

inline constexpr size_t kPythonBatchBytes = 16 << 20;

struct PythonBinding final : duckdb::FunctionData {
  PythonBinding() = default;
  PythonBinding(duckdb::ClientContext& context, const bound::Node& node);

  // Null unless the expression is a call of Python.
  static const PythonBinding* Of(const duckdb::Expression& expression);

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<PythonBinding>(*this);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return job == other.Cast<PythonBinding>().job;
  }

  const spark::PythonFunction& function() const { return *job->call.python; }
  std::unique_ptr<PythonTask> Start() const { return function().host->Start(job); }

  // Waits for a scalar function's results. `task` is null, or what the last such call left there.
  void Run(duckdb::ClientContext& context, std::unique_ptr<PythonTask>& task,
           duckdb::DataChunk& operands, duckdb::Vector& result) const;

  // The rows of a scalar function's reply. Throws unless there are `count`.
  const arrow::Array& Results(const PythonTask::Reply& reply, idx_t count) const;

  std::shared_ptr<const PythonJob> job;
  BatchForm form;  // of the input
  bool has_groups = false;
};

duckdb::ScalarFunction PythonScalarFunction();
duckdb::AggregateFunction PythonWindowFunction();
duckdb::OptimizerExtension PythonOperators();

}  // namespace bergy
