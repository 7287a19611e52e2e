#include "iceberg/write/waiting_rows.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/job_queue.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

// What a batch takes beside its values, for each column.
constexpr int64_t kArrayOverhead = 512;

constexpr size_t kMostSpilling = 4;  // batches at once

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
  TakeFromMemory(found.mapped(), [&](const MakeBatch& make) { take(make()); });
}

void WaitingRows::Spill(const Workers& workers) {
  if (!file_) file_ = TemporaryFile::Make();
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.max_recursion_depth = INT32_MAX;
  options.memory_pool = WriterPool();
  JobQueue<std::pair<Held*, std::shared_ptr<arrow::Buffer>>> jobs(workers);
  const auto write = [&] {
    const auto [held, bytes] = jobs.Take();
    held->spilled.emplace_back(file_->size(), bytes->size());
    file_->Append(std::string_view(*bytes));
  };
  for (Held& held : partitions_ | std::views::values) {
    TakeFromMemory(held, [&](MakeBatch make) {
      jobs.Add([&held, &options, make = std::move(make)] {
        return std::pair(&held, CheckArrow(arrow::ipc::SerializeRecordBatch(*make(), options)));
      });
      if (jobs.size() >= kMostSpilling) write();
    });
  }
  while (!jobs.empty()) write();
  batches_.clear();
}

void WaitingRows::TakeFromMemory(Held& held, const std::function<void(MakeBatch)>& take) {
  const std::vector<RowSpan> all = std::exchange(held.spans, {});
  held.rows = held.bytes = 0;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    arrow::RecordBatchVector sources;
    std::vector<RowSpan> spans;
    for (int64_t bytes = 0; end != all.end() && bytes < batch_bytes_; ++end) {
      spans.push_back({static_cast<int32_t>(sources.size()), end->first, end->count});
      sources.push_back(batches_[end->source].rows);
      bytes += end->count * batches_[end->source].row_size;
    }
    for (const RowSpan& span : std::span(first, end)) {
      Batch& batch = batches_[span.source];
      if (--batch.users > 0) continue;
      batch.rows.reset();
      bytes_ -= batch.bytes;
    }
    take([sources = std::move(sources), spans = std::move(spans)] {
      if (spans.size() == 1 && spans[0].count == sources[0]->num_rows()) return sources[0];
      std::vector<const arrow::RecordBatch*> batches(sources.size());
      std::ranges::transform(sources, batches.begin(), [](const auto& it) { return it.get(); });
      return Splice(batches, spans);
    });
  }
}

}  // namespace bergy
