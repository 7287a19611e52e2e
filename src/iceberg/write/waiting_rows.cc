#include "iceberg/write/waiting_rows.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <utility>

#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

// What a batch takes beside its values, for each column.
constexpr int64_t kArrayOverhead = 512;

}  // namespace

void WaitingRows::Add(Partitioner::Dealt dealt) {
  schema_ = dealt.rows->schema();
  const int64_t size = SizeOf(*dealt.rows, dealt.rows->num_rows());
  const int64_t row_size = (size / dealt.rows->num_rows()) + 1;
  for (auto& [partition, first, count] : dealt.stretches) {
    Held& held = partitions_[std::move(partition)];
    held.spans.push_back({static_cast<int32_t>(batches_.size()), first, count});
    held.rows += count;
    held.bytes += count * row_size;
  }
  const int64_t bytes = size + (kArrayOverhead * schema_->num_fields()) +
                        (std::ssize(dealt.stretches) * 2 * int64_t{sizeof(RowSpan)});
  batches_.push_back({std::move(dealt.rows), row_size, bytes, dealt.stretches.size()});
  bytes_ += bytes;
}

std::vector<WaitingRows::Amount> WaitingRows::Partitions() const {
  std::vector<Amount> amounts;
  amounts.reserve(partitions_.size());
  for (const auto& [partition, held] : partitions_)
    amounts.push_back({partition, held.rows, held.bytes, !held.spilled.empty()});
  return amounts;
}

void WaitingRows::Remove(const Partition& partition, const Take& take) {
  auto found = partitions_.extract(partition);
  if (!found) return;
  for (const auto& [offset, size] : found.mapped().spilled) {
    const std::shared_ptr<arrow::Buffer> bytes =
        CheckArrow(arrow::AllocateBuffer(size, WriterPool()));
    file_->ReadAt(offset, bytes->mutable_span_as<char>());
    const auto stream = CheckArrow(arrow::Buffer::GetReader(bytes));
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.max_recursion_depth = INT32_MAX;
    options.use_threads = false;
    take(CheckArrow(arrow::ipc::ReadRecordBatch(schema_, nullptr, options, stream.get())));
  }
  TakeFromMemory(found.mapped(), take);
}

void WaitingRows::Spill() {
  if (!file_) file_ = TemporaryFile::Make();
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.max_recursion_depth = INT32_MAX;
  options.memory_pool = WriterPool();
  for (auto& [partition, held] : partitions_) {
    TakeFromMemory(held, [&](const auto& rows) {
      const auto bytes = CheckArrow(arrow::ipc::SerializeRecordBatch(*rows, options));
      held.spilled.emplace_back(file_->size(), bytes->size());
      file_->Append(std::string_view(*bytes));
    });
  }
  batches_.clear();
}

void WaitingRows::TakeFromMemory(Held& held, const Take& take) {
  const std::vector<RowSpan> all = std::exchange(held.spans, {});
  held.rows = held.bytes = 0;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    std::vector<const arrow::RecordBatch*> sources;
    std::vector<RowSpan> spans;
    for (int64_t bytes = 0; end != all.end() && bytes < batch_bytes_; ++end) {
      spans.push_back({static_cast<int32_t>(sources.size()), end->first, end->count});
      sources.push_back(batches_[end->source].rows.get());
      bytes += end->count * batches_[end->source].row_size;
    }
    const bool is_whole = spans.size() == 1 && spans[0].count == sources[0]->num_rows();
    auto rows = is_whole ? batches_[first->source].rows : Splice(sources, spans);
    for (const RowSpan& span : std::span(first, end)) {
      Batch& batch = batches_[span.source];
      if (--batch.users > 0) continue;
      batch.rows.reset();
      bytes_ -= batch.bytes;
    }
    take(std::move(rows));
  }
}

}  // namespace bergy
