#include "duck/readers/parquet/staged_columns.h"

#include <algorithm>
#include <duckdb/parallel/task_scheduler.hpp>
#include <duckdb/storage/buffer_manager.hpp>

namespace bergy {
namespace {

// Errs on the large side.
double DecoderBytes(const duckdb::ParquetColumnSchema& column,
                    const duckdb_parquet::RowGroup& group) {
  double bytes = 0;
  for (const auto& child : column.children) bytes += DecoderBytes(child, group);
  if (!column.children.empty() || column.column_index >= group.columns.size()) return bytes;
  const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
  double pages = 0;
  for (const duckdb_parquet::PageEncodingStats& each : chunk.encoding_stats)
    pages += each.page_type == duckdb_parquet::PageType::DICTIONARY_PAGE ? 0 : each.count;
  const auto size = static_cast<double>(chunk.total_uncompressed_size);
  const auto stored = static_cast<double>(std::max<int64_t>(chunk.total_compressed_size, 1));
  // The pages that follow a dictionary hardly compress.
  const double rest = stored - static_cast<double>(chunk.data_page_offset) +
                      static_cast<double>(chunk.dictionary_page_offset);
  const double dictionary =
      chunk.dictionary_page_offset > 0 ? std::min(size - rest, 16 * (stored - rest)) : 0;
  // Buffers grow by doubling, a page is held compressed too, and a dictionary decoded too.
  return (4 * std::max(dictionary, 0.0)) + (3 * size / std::max(pages, 1.0));
}

}  // namespace

std::vector<std::vector<size_t>> SplitIntoStages(
    duckdb::ClientContext& context, const std::vector<const duckdb::ParquetColumnSchema*>& columns,
    const duckdb_parquet::RowGroup& group) {
  const auto memory = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
  const double share =
      static_cast<double>(memory) / 2 /
      static_cast<double>(duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads());
  std::vector<std::vector<size_t>> stages;
  double in_last = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == nullptr) continue;
    const double bytes = DecoderBytes(*columns[i], group);
    if (stages.empty() || (in_last += bytes) > share) {
      stages.emplace_back();
      in_last = bytes;
    }
    stages.back().push_back(i);
  }
  // Little would be saved if one column is most of it.
  constexpr size_t kLeastStages = 3;
  if (stages.size() < kLeastStages) stages.clear();
  return stages;
}

StagedColumns::StagedColumns(duckdb::ClientContext& context,
                             const duckdb::vector<duckdb::LogicalType>& types, RowRange rows,
                             const Decode& decode)
    : store_(duckdb::BufferManager::GetBufferManager(context), types) {
  block_.Initialize(context, types);
  part_.InitializeEmpty(types);
  for (idx_t row = rows.first; row < rows.end; row += kBlockRows) {
    if (context.IsInterrupted()) throw duckdb::InterruptException();
    const RowRange some{row, std::min(row + kBlockRows, rows.end)};
    block_.Reset();
    decode(some, block_);
    block_.SetChildCardinality(some.size());
    store_.Append(block_);
  }
  block_.Reset();
}

duckdb::DataChunk& StagedColumns::At(RowRange rows) {
  if (const idx_t number = rows.first / kBlockRows;
      std::exchange(block_number_, number) != number) {
    block_.Reset();
    store_.FetchChunk(number, block_);
  }
  if (rows.size() == block_.size()) return block_;
  part_.Reference(block_);
  part_.Slice(rows.first % kBlockRows, rows.size());
  return part_;
}

}  // namespace bergy
