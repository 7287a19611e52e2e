#include "iceberg/write/rows.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/search.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

// A batch's bookkeeping takes hundreds of bytes for each column, which bytes() does not count. So
// a long series of batches with less data than that is copied into one.
constexpr int64_t kScrapBytesPerColumn = 1024;
constexpr int64_t kMostScraps = 256;

}  // namespace

int64_t SizeOf(const arrow::ArrayData& data, int64_t first, int64_t count) {
  if (count == 0) return 0;
  const auto offset = [&](int64_t row) -> int64_t { return data.GetValues<int32_t>(1)[row]; };
  switch (data.type->storage_id()) {
    case arrow::Type::NA:
      return 0;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return 4 * count + offset(first + count) - offset(first);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return 4 * count +
             SizeOf(*data.child_data[0], offset(first), offset(first + count) - offset(first));
    case arrow::Type::STRUCT: {
      int64_t size = 0;
      for (const auto& child : data.child_data) size += SizeOf(*child, data.offset + first, count);
      return size;
    }
    default:
      return count * std::max(data.type->byte_width(), 1);
  }
}

int64_t SizeOf(const arrow::RecordBatch& batch, int64_t count) {
  int64_t size = 0;
  for (const auto& column : batch.column_data()) size += SizeOf(*column, 0, count);
  return size;
}

void Rows::Push(Slice slice) {
  count_ += slice.batch->num_rows();
  bytes_ += slice.bytes;
  slices_.push_back(std::move(slice));
}

void Rows::Append(std::shared_ptr<arrow::RecordBatch> batch) {
  if (batch->num_rows() == 0) return;
  const int64_t bytes = SizeOf(*batch, batch->num_rows());
  scraps_ = bytes < kScrapBytesPerColumn * batch->num_columns() ? scraps_ + 1 : 0;
  Push({std::move(batch), bytes});
  if (scraps_ < kMostScraps) return;

  arrow::RecordBatchVector scraps;
  int64_t total = 0;
  for (auto slice = slices_.end() - scraps_; slice != slices_.end(); ++slice) {
    scraps.push_back(slice->batch);
    total += slice->bytes;
  }
  slices_.resize(slices_.size() - scraps.size());
  slices_.push_back({CheckArrow(arrow::ConcatenateRecordBatches(scraps)), total});
  scraps_ = 0;
}

Rows Rows::TakeFront(int64_t count) {
  Rows front;
  while (front.count_ < count) {
    Slice& next = slices_.front();
    const int64_t wanted = count - front.count_;
    if (next.batch->num_rows() <= wanted) {
      front.Push(std::move(next));
      slices_.pop_front();
    } else {
      const int64_t bytes = SizeOf(*next.batch, wanted);
      front.Push({next.batch->Slice(0, wanted), bytes});
      next = {next.batch->Slice(wanted), next.bytes - bytes};
    }
  }
  count_ -= front.count_;
  bytes_ -= front.bytes_;
  scraps_ = std::min<int64_t>(scraps_, std::ssize(slices_));
  return front;
}

int64_t Rows::CountWithin(int64_t bytes) const {
  int64_t count = 0;
  for (const Slice& slice : slices_) {
    if (slice.bytes > bytes) {
      const auto fits = [&](int64_t row) { return SizeOf(*slice.batch, row + 1) <= bytes; };
      return count + FirstWhereNot(0, slice.batch->num_rows(), fits);
    }
    bytes -= slice.bytes;
    count += slice.batch->num_rows();
  }
  return count;
}

Literal Rows::ValueAt(const Leaf& leaf, int64_t row) const {
  auto slice = slices_.begin();
  for (; row >= slice->batch->num_rows(); ++slice) row -= slice->batch->num_rows();
  return bergy::ValueAt(*LeafArray(*slice->batch, leaf), row);
}

arrow::RecordBatchVector Rows::batches() const {
  arrow::RecordBatchVector batches;
  batches.reserve(slices_.size());
  for (const Slice& slice : slices_) batches.push_back(slice.batch);
  return batches;
}

}  // namespace bergy
