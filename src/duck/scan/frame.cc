#include "duck/scan/frame.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/iterator.h>

#include <utility>

#include "base/error.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;

std::shared_ptr<arrow::RecordBatchReader> Validating(
    const std::shared_ptr<arrow::RecordBatchReader>& rows) {
  auto batches = arrow::MakeFunctionIterator([rows]() -> arrow::Result<Batch> {
    ARROW_ASSIGN_OR_RAISE(Batch batch, rows->Next());
    if (batch) ARROW_RETURN_NOT_OK(batch->ValidateFull());
    return batch;
  });
  return CheckArrow(arrow::RecordBatchReader::MakeFromIterator(std::move(batches), rows->schema()));
}

}  // namespace

Frame::Frame(std::string name, std::shared_ptr<arrow::RecordBatchReader> rows, bool hold)
    : name_(std::move(name)), schema_(rows->schema()), stream_(Validating(rows)) {
  if (schema_->num_fields() == 0) throw Invalid("the data has no columns");
  if (!hold) return;
  held_ = CheckArrow(std::exchange(stream_, nullptr)->ToRecordBatches());
  row_count_ = 0;
  for (const Batch& batch : held_) *row_count_ += batch->num_rows();
}

std::shared_ptr<arrow::RecordBatchReader> Frame::Open() {
  if (row_count_) return CheckArrow(arrow::RecordBatchReader::Make(held_, schema_));
  if (!opened_.exchange(true)) return std::move(stream_);
  throw Invalid("{} is a stream, and has been read already", name_)
      .WithHint("to read the rows twice, or to try again after a conflict, give them as a table");
}

}  // namespace bergy
