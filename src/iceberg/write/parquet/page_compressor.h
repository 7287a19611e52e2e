#pragma once

#include <arrow/util/compression.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace bergy {

struct PageCodec {
  arrow::Compression::type type = arrow::Compression::UNCOMPRESSED;
  std::optional<int> level;
};

// Compresses the pages of one column chunk. If the table names no level for zstd, trials on a page
// find how hard it is worth working on those that follow.
class PageCompressor {
 public:
  // `chunk_size` is about that of all the pages.
  PageCompressor(const PageCodec& codec, int64_t chunk_size);

  void Compress(std::string_view page, arrow::ResizableBuffer& out);

 private:
  enum class Effort : uint8_t {
    kCountBytes,  // looks for no repeats, and only gives common bytes short codes
    kNearRepeats,
    kLevel1,
    kLevel3,
    kNamedLevel,
  };

  size_t Zstd(std::string_view bytes, Effort effort, arrow::ResizableBuffer& out) const;
  Effort BestEffort(std::string_view page, size_t size_at_level_1) const;

  PageCodec codec_;
  std::unique_ptr<arrow::util::Codec> other_;  // unless it is zstd
  int64_t rest_;                               // of the chunk
  Effort effort_;
  size_t tried_size_ = 0;  // of the page of the last trial
  size_t pages_since_trial_ = 0;
};

}  // namespace bergy
