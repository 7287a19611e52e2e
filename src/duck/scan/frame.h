#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spark/plan/bound_relation.h"

namespace bergy {

// Arrow rows that a host lends to queries. Thread-safe.
class Frame final : public bound::RowSource {
 public:
  // With `hold` it takes all the batches now, without copying them, and can be read many times.
  // Otherwise it pulls them as its one reader needs them.
  Frame(std::string name, std::shared_ptr<arrow::RecordBatchReader> rows, bool hold);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  std::optional<int64_t> row_count() const { return row_count_; }

  // Its batches have been validated. Throws kInvalid if the rows have been given out already.
  std::shared_ptr<arrow::RecordBatchReader> Open();

 private:
  std::string name_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<int64_t> row_count_;  // if it holds them
  std::vector<std::shared_ptr<arrow::RecordBatch>> held_;
  std::shared_ptr<arrow::RecordBatchReader> stream_;
  std::atomic<bool> opened_ = false;
};

// Throws kInvalid unless each column has a name of its own, and kUnsupported for its type.
bound::Query RowsOf(const std::shared_ptr<Frame>& frame);

}  // namespace bergy
