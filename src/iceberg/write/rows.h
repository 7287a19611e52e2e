#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <deque>
#include <memory>

#include "iceberg/write/encoders/leaf.h"

namespace bergy {

// The size in memory of some values, and of the first rows of a batch.
int64_t SizeOf(const arrow::ArrayData& data, int64_t first, int64_t count);
int64_t SizeOf(const arrow::RecordBatch& batch, int64_t count);

// Consecutive rows, held as slices of the batches that they came in.
class Rows {
 public:
  void Append(std::shared_ptr<arrow::RecordBatch> batch);

  // Removes the first `count` rows, and returns them.
  Rows TakeFront(int64_t count);

  int64_t count() const { return count_; }

  // The size of the values in memory. Each takes at least a byte.
  int64_t bytes() const { return bytes_; }

  // How many of the first rows fit in `bytes`.
  int64_t CountWithin(int64_t bytes) const;

  Literal ValueAt(const Leaf& leaf, int64_t row) const;
  arrow::RecordBatchVector batches() const;

 private:
  struct Slice {
    std::shared_ptr<arrow::RecordBatch> batch;
    int64_t bytes = 0;
  };

  void Push(Slice slice);

  std::deque<Slice> slices_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
  int64_t scraps_ = 0;  // how many of the last slices are very small
};

}  // namespace bergy
