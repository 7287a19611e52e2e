#pragma once

#include <atomic>
#include <deque>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/physical_operator_states.hpp>

#include "duck/python/call.h"

namespace bergy {

// What all threads of an operator go by.
struct PythonStep {
  PythonBinding binding;
  Arguments operands;       // with, if there are groups, the OrderKey of the first after them
  std::vector<idx_t> kept;  // the columns of the input that are used later; others turn NULL
  duckdb::vector<LogicalType> kept_types;
  idx_t most_results = UINT64_MAX;             // that a LIMIT will take
  std::shared_ptr<std::atomic<size_t>> tasks;  // that are running; other steps may count here too
};

// Sends one thread's rows to workers in batches, and gives their results in the same order,
// but that a large group may overtake others. It
// takes more workers while there are fewer than threads, so one thread can keep all cores busy.
class PythonExchange final : public duckdb::OperatorState {
 public:
  // The step must outlive it.
  PythonExchange(duckdb::ClientContext& context, const PythonStep& step);

  // These fill `out`, whose last column is the result. They return true if they must be called
  // again, with the same input.
  bool Pass(duckdb::DataChunk& input, duckdb::DataChunk& out);
  bool Finish(duckdb::DataChunk& out);

 private:
  using Request = PythonTask::Request;

  struct Lane {
    std::unique_ptr<PythonTask> task;
    std::shared_ptr<void> count;              // takes it off PythonStep::tasks
    std::shared_ptr<duckdb::DataChunk> kept;  // of its latest batch
    idx_t rows = 0;                           // in that
    Request request = Request::kRows;
  };

  void Compute(duckdb::DataChunk& input);
  idx_t WantedRows() const;
  void Take(duckdb::DataChunk& input);
  bool Advance();
  bool TrySend();
  void ReceiveNext();
  bool Give(duckdb::DataChunk& out);

  duckdb::ClientContext& context_;
  const PythonStep& step_;
  const size_t threads_;
  const bool has_state_;  // from batch to batch, so that a lane lasts until the end
  const idx_t most_rows_;
  const idx_t least_rows_;

  // The chunk of input.
  duckdb::ExpressionExecutor executor_;
  duckdb::DataChunk operands_;
  std::vector<uint8_t> starts_;
  std::optional<std::string> last_key_;
  idx_t taken_ = 0;

  // The next batch.
  BatchBuilder builder_;
  std::shared_ptr<duckdb::DataChunk> kept_;
  idx_t rows_ = 0;
  std::optional<Request> due_;  // once it is complete
  idx_t rows_sent_ = 0;
  bool is_open_ = false;  // it goes on with the last one's group, and ends with that

  std::deque<Lane> busy_;  // in the order in which they are heard
  std::vector<Lane> idle_;

  // The reply that is being given out.
  std::shared_ptr<arrow::RecordBatch> results_;
  std::shared_ptr<duckdb::DataChunk> beside_;
  int64_t given_ = 0;
  idx_t all_given_ = 0;
};

}  // namespace bergy
