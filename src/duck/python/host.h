#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>

#include "spark/plan/bound_expression.h"
#include "spark/plan/python.h"

// What the engine asks of whatever runs Python.
namespace bergy {

// One call in one query.
//
// The input has a column for each operand, and the output one for the result. If the function gives
// rows, the input ends with a column that is true where a group starts. The output then ends with
// the position of the row that each belongs to, in the latest batch of input.
struct PythonJob {
  bound::Native call;
  std::shared_ptr<arrow::Schema> input;
  std::shared_ptr<arrow::Schema> output;
  std::function<void()> poll;  // is called while waiting, and throws to stop that
};

// One run of a job, on a worker that it has to itself. Each request gets one reply. Only a function
// that gives rows may take more than one to answer a batch.
class PythonTask {
 public:
  enum class Request : uint8_t {
    kRows,      // that end with a whole group
    kOpenRows,  // whose last group may go on
    kLastRows,  // or none
    kNext,      // after a reply that has more
  };

  struct Reply {
    std::shared_ptr<arrow::RecordBatch> rows;  // valid, or null
    bool has_more = false;
  };

  virtual ~PythonTask() = default;

  // Does not wait for the function.
  virtual void Send(Request request, const std::shared_ptr<arrow::RecordBatch>& rows = {}) = 0;

  // Throws what the function raised.
  virtual Reply Receive() = 0;
};

// Thread-safe.
class PythonHost {
 public:
  virtual ~PythonHost() = default;

  virtual std::unique_ptr<PythonTask> Start(std::shared_ptr<const PythonJob> job) = 0;

  // In a batch, if the user has said.
  virtual std::optional<int64_t> most_rows() const = 0;
};

}  // namespace bergy
