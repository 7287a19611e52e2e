#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "spark/types/data_type.h"

namespace bergy {
class PythonHost;
}

namespace bergy::spark {

// A function that a client has pickled.
//
// In a bound plan, a call is a bound::Native. An aggregate takes one array of its arguments' rows.
// A call that gives rows is the array of an Unnest, and its first operand tells how rows group: a
// NULL of no type if they do not, and else a key by which they are sorted.
struct PythonFunction {
  enum class Kind : uint8_t {
    kRowByRow,
    kBatch,
    kIterator,  // of batches, each with a result for every row
    kAggregate,
    kAnalysis,   // the method `analyze` of a table function
    kTable,      // its rows each belong to a row of the input
    kTransform,  // of all the rows, or of each group
  };

  std::string name;
  Kind kind = Kind::kRowByRow;
  int eval_type = 0;  // PySpark's number for how it is called
  std::shared_ptr<const std::string> pickle;
  std::string python_version;
  std::optional<DataType> result;  // a table function may leave it to `analyze`
  bool is_deterministic = true;
  std::shared_ptr<PythonHost> host;

  // For one call of a table function.
  std::optional<size_t> table_argument;
  bool is_outer = false;  // it gives a row of NULLs where it would give none
  std::string analysis;   // the pickled result of `analyze`

  bool gives_rows() const { return kind >= Kind::kTable; }

  // Whether it may remember one batch at the next.
  bool has_state() const { return kind == Kind::kIterator || gives_rows(); }
};

// A bound::Summary over a window. Its arguments are a call on a NULL, and a row of the real ones.
inline constexpr const char* kPythonWindow = "bergy_python_window";

}  // namespace bergy::spark
