#pragma once

#include <arrow/io/memory.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/group_encoder.h"

namespace bergy {

// One leaf of one row group, just encoded or taken from another file, ready for any place in a
// file.
struct ParquetChunk {
  bool needs_page_index() const { return page_places.size() > 1 || !page_bounds.empty(); }

  std::vector<std::string> bytes;  // of its pages, in parts of any size
  std::string seal_entries;        // of those: each header and each body is a span
  int64_t size = 0;
  int64_t dictionary_size = 0;  // of that page, which comes first
  int64_t uncompressed_size = 0;
  int64_t values = 0;
  std::optional<int64_t> text_size;  // of strings or binaries, once they are decoded
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  parquet::EncodedStatistics statistics;

  std::vector<parquet::PageLocation> page_places;  // from the start of the chunk

  // These may be empty.
  std::string page_bounds;
  std::string bloom_filter;
};

// Adds the next leaf of a column.
void AddChunk(EncodedPiece& piece, ParquetChunk chunk, LeafSummary summary,
              const parquet::ColumnDescriptor& column);

// What `write` writes to the stream that it is given.
std::string Written(const std::function<void(arrow::io::OutputStream*)>& write);

}  // namespace bergy
