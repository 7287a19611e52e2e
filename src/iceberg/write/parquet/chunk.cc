#include "iceberg/write/parquet/chunk.h"

#include <arrow/buffer.h>
#include <parquet/schema.h>

#include <utility>

namespace bergy {

void AddChunk(EncodedPiece& piece, ParquetChunk chunk, LeafSummary summary,
              const parquet::ColumnDescriptor& column) {
  // About what these take in the footer, the page index and the seal.
  constexpr size_t kDescription = 56;
  constexpr size_t kIndex = 32;
  constexpr size_t kPagePlace = 12;
  // Signed bounds are stored twice, for old readers.
  const parquet::EncodedStatistics& statistics = chunk.statistics;
  const size_t bounds =
      (statistics.min().size() + statistics.max().size() + 4) * (statistics.is_signed() ? 2 : 1);
  const size_t pages = chunk.needs_page_index() ? chunk.page_places.size() : 0;
  const size_t rest = kDescription + column.path()->ToDotString().size() + bounds +
                      chunk.seal_entries.size() + chunk.bloom_filter.size() +
                      chunk.page_bounds.size() + (pages > 0 ? kIndex + (kPagePlace * pages) : 0);
  piece.size += chunk.size + static_cast<int64_t>(rest);
  piece.summaries.emplace_back(std::move(summary)).size = chunk.size;
  piece.chunks.push_back(std::make_shared<const ParquetChunk>(std::move(chunk)));
}

std::string Written(const std::function<void(arrow::io::OutputStream*)>& write) {
  const auto sink = CheckArrow(arrow::io::BufferOutputStream::Create(256, WriterPool()));
  write(sink.get());
  return CheckArrow(sink->Finish())->ToString();
}

}  // namespace bergy
