#pragma once

#include <parquet/column_writer.h>

#include <functional>
#include <memory>

#include "iceberg/write/parquet/chunk.h"
#include "iceberg/write/parquet/page_compressor.h"

namespace bergy {

// Takes the pages that Arrow encodes, and adds them to a chunk with their headers and checksums.
// Arrow's own writer of pages has only one level of compression, and a far slower checksum.
class PageSink final : public parquet::PageWriter {
 public:
  // `on_page` is told of each data page, in order. `chunk` must outlive the sink.
  PageSink(ParquetChunk& chunk, const PageCodec& codec, int64_t expected_size,
           std::function<void(const parquet::DataPage&)> on_page);

  int64_t WriteDataPage(const parquet::DataPage& page) override;
  int64_t WriteDictionaryPage(const parquet::DictionaryPage& page) override;
  void Close(bool /*has_dictionary*/, bool /*fallback*/) override {}
  int64_t total_compressed_bytes_written() const override { return chunk_.size; }
  bool has_compressor() override { return codec_.type != arrow::Compression::UNCOMPRESSED; }
  void Compress(const arrow::Buffer& page, arrow::ResizableBuffer* out) override;

 private:
  int64_t Add(parquet::PageType::type type, int64_t uncompressed_size, std::string_view body,
              std::string_view details);

  ParquetChunk& chunk_;
  PageCodec codec_;
  PageCompressor compressor_;
  std::function<void(const parquet::DataPage&)> on_page_;
};

}  // namespace bergy
