#include "iceberg/write/parquet/page_sink.h"

#include <parquet/column_page.h>

#include <initializer_list>
#include <utility>

#include "base/error.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/compression.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

// In Thrift's compact protocol, a field starts with how far its id is past the last, and its type.
constexpr char kNextTrue = 0x11;
constexpr char kNextFalse = 0x12;
constexpr char kNextI32 = 0x15;
constexpr char kStructType = 0x0C;

// The first fields of a struct.
std::string Numbers(std::initializer_list<int64_t> values) {
  std::string fields;
  for (const int64_t value : values) {
    if (!std::in_range<int32_t>(value)) throw Invalid("a page of Parquet cannot exceed 2 GB");
    avro::PutLong(fields += kNextI32, value);
  }
  return fields;
}

}  // namespace

PageSink::PageSink(ParquetChunk& chunk, const PageCodec& codec, int64_t expected_size,
                   std::function<void(const parquet::DataPage&)> on_page)
    : chunk_(chunk),
      codec_(codec),
      compressor_(codec, expected_size),
      on_page_(std::move(on_page)) {}

void PageSink::Compress(const arrow::Buffer& page, arrow::ResizableBuffer* out) {
  compressor_.Compress(std::string_view(page), *out);
}

int64_t PageSink::WriteDictionaryPage(const parquet::DictionaryPage& page) {
  std::shared_ptr<arrow::Buffer> body = page.buffer();
  if (has_compressor()) {
    auto compressed = CheckArrow(arrow::AllocateResizableBuffer(0, WriterPool()));
    PageCompressor(codec_, 0).Compress(std::string_view(*body), *compressed);
    body = std::move(compressed);
  }
  const int64_t size = Add(page.type(), page.size(), std::string_view(*body),
                           Numbers({page.num_values(), page.encoding()}));
  ++chunk_.dictionary_pages[page.encoding()];
  chunk_.dictionary_size = chunk_.size;
  return size;
}

int64_t PageSink::WriteDataPage(const parquet::DataPage& page) {
  std::string details;
  if (page.type() == parquet::PageType::DATA_PAGE) {
    details = Numbers(
        {page.num_values(), page.encoding(), parquet::Encoding::RLE, parquet::Encoding::RLE});
  } else {
    const auto& v2 = static_cast<const parquet::DataPageV2&>(page);
    details = Numbers({v2.num_values(), v2.num_nulls(), v2.num_rows(), v2.encoding(),
                       v2.definition_levels_byte_length(), v2.repetition_levels_byte_length()}) +
              (v2.is_compressed() ? kNextTrue : kNextFalse);
  }
  const int64_t offset = chunk_.size;
  const int64_t size =
      Add(page.type(), page.uncompressed_size(), std::string_view(*page.buffer()), details);
  chunk_.page_places.push_back(
      {offset, static_cast<int32_t>(chunk_.size - offset), page.first_row_index().value()});
  chunk_.values += page.num_values();
  ++chunk_.data_pages[page.encoding()];
  on_page_(page);
  return size;
}

// `details` are the fields of the struct that this type of page has in its header.
int64_t PageSink::Add(parquet::PageType::type type, int64_t uncompressed_size,
                      std::string_view body, std::string_view details) {
  const uint32_t crc = Crc32(body);
  std::string bytes =
      Numbers({type, uncompressed_size, std::ssize(body), static_cast<int32_t>(crc)});
  // That struct is field 5, 7 or 8, for types 0, 2 and 3.
  bytes += static_cast<char>((type + 1) << 4 | kStructType);
  bytes.append(details).append(2, '\0');
  chunk_.seal_entries += SealEntry(bytes) + SealEntry(body.size(), crc);
  const int64_t size = std::ssize(bytes) + uncompressed_size;
  chunk_.uncompressed_size += size;
  chunk_.size += std::ssize(chunk_.bytes.emplace_back(std::move(bytes.append(body))));
  return size;
}

}  // namespace bergy
