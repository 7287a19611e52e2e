#include "iceberg/write/encoders/parquet_seal.h"

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/seal.h"

namespace bergy {

std::string_view ParquetBody(std::string_view file, const parquet::FileMetaData& footer) {
  int64_t end = std::ssize(file) - 8 - LoadLittleEndian<uint32_t>(file.substr(file.size() - 8));
  for (int i = 0; i < footer.num_row_groups(); ++i) {
    const std::unique_ptr<parquet::RowGroupMetaData> group = footer.RowGroup(i);
    for (int column = 0; column < group->num_columns(); ++column) {
      const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(column);
      for (const auto& index : {chunk->GetColumnIndexLocation(), chunk->GetOffsetIndexLocation()})
        end = std::min(end, index ? index->offset : end);
    }
  }
  return file.substr(kParquetMagic.size(), end - kParquetMagic.size());
}

std::string SealEntriesOfBody(std::string_view file, const parquet::FileMetaData& footer) {
  std::string entries;
  int64_t offset = std::ssize(kParquetMagic);
  const auto add_up_to = [&](int64_t end) {
    entries += SealEntry(file.substr(offset, end - offset));
    offset = end;
  };
  std::set<int64_t> later_ends = {offset + std::ssize(ParquetBody(file, footer))};
  for (int i = 0; i < footer.num_row_groups(); ++i) {
    const std::unique_ptr<parquet::RowGroupMetaData> group = footer.RowGroup(i);
    for (int column = 0; column < group->num_columns(); ++column) {
      const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(column);
      if (const auto filter = chunk->bloom_filter_offset()) later_ends.insert(*filter);
      // The chunks follow each other, and all else comes after them.
      for (const int64_t end = offset + chunk->total_compressed_size(); offset < end;) {
        const PageHeader page = ParsePageHeader(file.substr(offset)).value();
        add_up_to(offset + page.size);
        entries += SealEntry(page.body_size, page.crc.value());
        offset += page.body_size;
      }
    }
  }
  for (const int64_t end : later_ends) add_up_to(end);
  return entries;
}

}  // namespace bergy
