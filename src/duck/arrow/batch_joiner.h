#pragma once

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <functional>
#include <memory>
#include <utility>

#include "iceberg/write/arrow_schema.h"

namespace bergy {

// Joins the engine's small batches into ones that suit a host.
class BatchJoiner {
 public:
  using Batch = std::shared_ptr<arrow::RecordBatch>;

  explicit BatchJoiner(std::function<void(Batch)> consume) : consume_(std::move(consume)) {}

  void Add(const Batch& piece) {
    const int64_t size = arrow::util::TotalBufferSize(*piece);
    if (rows_ >= kMostRows || bytes_ + size > kMostBytes) Flush();
    pieces_.push_back(piece);
    rows_ += piece->num_rows();
    bytes_ += size;
  }

  void Flush() {
    if (pieces_.empty()) return;
    const arrow::RecordBatchVector pieces = std::exchange(pieces_, {});
    rows_ = bytes_ = 0;
    consume_(pieces.size() == 1 ? pieces[0] : CheckArrow(arrow::ConcatenateRecordBatches(pieces)));
  }

 private:
  static constexpr int64_t kMostRows = 128 << 10;
  static constexpr int64_t kMostBytes = 8 << 20;

  std::function<void(Batch)> consume_;
  arrow::RecordBatchVector pieces_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace bergy
