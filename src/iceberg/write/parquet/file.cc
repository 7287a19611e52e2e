#include "iceberg/write/parquet/file.h"

#include <parquet/size_statistics.h>

#include <algorithm>
#include <utility>

#include "iceberg/io/reading/seal.h"
#include "iceberg/write/parquet/chunk.h"

namespace bergy {
namespace {

// For a chunk that starts at `offset`.
std::string OffsetIndexOf(const ParquetChunk& chunk, int64_t offset) {
  const auto builder = parquet::OffsetIndexBuilder::Make();
  for (const parquet::PageLocation& page : chunk.page_places)
    builder->AddPage(page.offset, page.compressed_page_size, page.first_row_index);
  builder->Finish(offset);
  return Written([&](auto* sink) { builder->WriteTo(sink); });
}

std::string SealedTail(parquet::FileMetaDataBuilder& footer, const ParquetLayout& layout,
                       std::string_view seal_entries) {
  std::string tail = footer.Finish(layout.key_values)->SerializeToString();
  tail += LittleEndianBytes(static_cast<uint32_t>(tail.size())).append(kParquetMagic);
  return MakeSeal(seal_entries, tail) + tail;
}

}  // namespace

void ParquetFile::Indexes::Add(parquet::ColumnChunkId chunk, std::string_view index) {
  if (index.empty()) return;
  places.push_back({chunk, {std::ssize(bytes), static_cast<int32_t>(index.size())}});
  bytes += index;
}

ParquetFile::ParquetFile(const GroupEncoder& encoder, const ParquetLayout& layout,
                         PendingFiles& files, const std::string& location, Partition partition)
    : GroupFile(encoder, files, location, std::move(partition)),
      layout_(layout),
      footer_(parquet::FileMetaDataBuilder::Make(layout.schema.get(), layout.properties)),
      seal_entries_(SealEntry(kParquetMagic)) {
  Put(kParquetMagic);
}

int64_t ParquetFile::EmptySize(const ParquetLayout& layout) {
  const auto footer = parquet::FileMetaDataBuilder::Make(layout.schema.get(), layout.properties);
  return std::ssize(kParquetMagic) +
         std::ssize(SealedTail(*footer, layout, SealEntry(kParquetMagic)));
}

void ParquetFile::PutGroup(const Rows& /*rows*/, const EncodedGroup& group) {
  const auto index = static_cast<int32_t>(entry().split_offsets.size());
  entry().split_offsets.push_back(entry().size);
  parquet::RowGroupMetaDataBuilder& described = *footer_->AppendRowGroup();
  described.set_num_rows(group.rows);
  // Some readers want the places of every column's pages, or of none.
  const bool has_page_index = std::ranges::any_of(group.pieces, [](const EncodedPiece& piece) {
    return std::ranges::any_of(piece.chunks, &ParquetChunk::needs_page_index);
  });
  Indexes bloom_filters;
  int64_t uncompressed_size = 0;
  parquet::ColumnChunkId id{index, 0};
  for (const EncodedPiece& piece : group.pieces) {
    for (const auto& chunk : piece.chunks) {
      bloom_filters.Add(id, chunk->bloom_filter);
      page_bounds_.Add(id, chunk->page_bounds);
      if (has_page_index) page_places_.Add(id, OffsetIndexOf(*chunk, entry().size));
      PutChunk(*chunk, *described.NextColumnChunk());
      uncompressed_size += chunk->uncompressed_size;
      ++id.column_index;
    }
  }
  described.Finish(uncompressed_size,
                   static_cast<int16_t>(std::in_range<int16_t>(index) ? index : -1));
  PutIndexes(parquet::IndexKind::kBloomFilter, bloom_filters);
}

void ParquetFile::PutChunk(const ParquetChunk& chunk,
                           parquet::ColumnChunkMetaDataBuilder& described) {
  if (chunk.statistics.is_set()) described.SetStatistics(chunk.statistics);
  if (chunk.text_size) described.SetSizeStatistics({{}, {}, chunk.text_size});
  const int64_t offset = entry().size;
  const bool has_dictionary = chunk.dictionary_size > 0;
  described.Finish(chunk.values, has_dictionary ? offset : 0, /*index_page_offset=*/-1,
                   offset + chunk.dictionary_size, chunk.size, chunk.uncompressed_size,
                   has_dictionary,
                   /*dictionary_fallback=*/has_dictionary && chunk.data_pages.size() > 1,
                   chunk.dictionary_pages, chunk.data_pages);
  for (const std::string& bytes : chunk.bytes) Put(bytes);
  seal_entries_ += chunk.seal_entries;
}

void ParquetFile::PutIndexes(parquet::IndexKind kind, Indexes& indexes) {
  for (auto& [chunk, place] : indexes.places) {
    seal_entries_ += SealEntry(std::string_view(indexes.bytes).substr(place.offset, place.length));
    place.offset += entry().size;
  }
  footer_->SetIndexLocations(kind, indexes.places);
  Put(indexes.bytes);
}

void ParquetFile::PutEnd() {
  PutIndexes(parquet::IndexKind::kColumnIndex, page_bounds_);
  PutIndexes(parquet::IndexKind::kOffsetIndex, page_places_);
  Put(SealedTail(*footer_, layout_, seal_entries_));
}

}  // namespace bergy
