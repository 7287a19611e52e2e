#include "iceberg/write/encoders/parquet_file.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/page_index.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <map>
#include <utility>

#include "iceberg/io/reading/seal.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/parquet_seal.h"

namespace bergy {
namespace {

parquet::EncodedStatistics StringStatistics(const LeafSummary& summary) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(summary.nulls);
  if (summary.least.is_null()) return statistics;
  statistics.set_min(summary.least.bytes()).set_max(summary.greatest.bytes());
  statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  statistics.ApplyStatSizeLimits(kLongestStatistic);
  return statistics;
}

// Describes `chunk` as lying `shift` bytes further on.
void CopyChunk(const parquet::ColumnChunkMetaData& chunk, int64_t shift, bool has_nan,
               parquet::ColumnChunkMetaDataBuilder& copy) {
  if (const auto found = chunk.encoded_statistics()) {
    parquet::EncodedStatistics statistics = *found;
    statistics.set_is_signed(copy.descr()->sort_order() == parquet::SortOrder::SIGNED);
    // These bounds leave NaN out, so readers that rank it highest would skip it under `x > 5`.
    if (has_nan) statistics.ClearMinMax();
    copy.SetStatistics(statistics);
  }
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  for (const parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
    const bool is_dictionary = pages.page_type == parquet::PageType::DICTIONARY_PAGE;
    (is_dictionary ? dictionary_pages : data_pages)[pages.encoding] += pages.count;
  }
  const bool has_dictionary = chunk.has_dictionary_page();
  copy.Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0,
              /*index_page_offset=*/-1, chunk.data_page_offset() + shift,
              chunk.total_compressed_size(), chunk.total_uncompressed_size(), has_dictionary,
              /*dictionary_fallback=*/has_dictionary && data_pages.size() > 1, dictionary_pages,
              data_pages);
}

std::string_view BytesAt(const EncodedPiece& piece, const parquet::IndexLocation& place) {
  return std::string_view(*piece.bytes).substr(place.offset, place.length);
}

// An offset index, for pages that lie `shift` bytes further on.
std::string Shifted(std::string_view index, int64_t shift) {
  const auto parsed =
      parquet::OffsetIndex::Make(index.data(), index.size(), parquet::default_reader_properties());
  const auto builder = parquet::OffsetIndexBuilder::Make();
  for (const parquet::PageLocation& page : parsed->page_locations())
    builder->AddPage(page.offset, page.compressed_page_size, page.first_row_index);
  builder->Finish(shift);
  const auto sink = CheckArrow(arrow::io::BufferOutputStream::Create());
  builder->WriteTo(sink.get());
  return CheckArrow(sink->Finish())->ToString();
}

}  // namespace

void ParquetFile::Indexes::Add(parquet::ColumnChunkId chunk, std::string_view index) {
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

void ParquetFile::PutGroup(const Rows& rows, const EncodedGroup& group) {
  const auto index = static_cast<int32_t>(entry().split_offsets.size());
  entry().split_offsets.push_back(entry().size);

  parquet::RowGroupMetaDataBuilder& copy = *footer_->AppendRowGroup();
  copy.set_num_rows(rows.count());
  int64_t bytes = 0;
  int32_t leaf = 0;
  for (const EncodedPiece& piece : group.pieces) {
    const int64_t shift = entry().size - std::ssize(kParquetMagic);
    const std::unique_ptr<parquet::RowGroupMetaData> source = piece.footer->RowGroup(0);
    for (int i = 0; i < source->num_columns(); ++i, ++leaf) {
      const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = source->ColumnChunk(i);
      parquet::ColumnChunkMetaDataBuilder& described = *copy.NextColumnChunk();
      if (layout_.without_statistics.contains(leaf))
        described.SetStatistics(StringStatistics(piece.summaries[i]));
      CopyChunk(*chunk, shift, piece.summaries[i].nans > 0, described);
      if (const std::optional<int64_t> offset = chunk->bloom_filter_offset()) {
        const auto length = static_cast<int32_t>(chunk->bloom_filter_length().value());
        bloom_filters_.push_back({{index, leaf}, {*offset + shift, length}});
      }
      if (const auto place = chunk->GetColumnIndexLocation(); place && piece.summaries[i].nans == 0)
        page_bounds_.Add({index, leaf}, BytesAt(piece, *place));
      if (const auto place = chunk->GetOffsetIndexLocation())
        page_places_.Add({index, leaf}, Shifted(BytesAt(piece, *place), shift));
    }
    bytes += source->total_byte_size();
    Put(piece.body);
    seal_entries_ += piece.seal_entries;
  }
  copy.Finish(bytes, static_cast<int16_t>(std::in_range<int16_t>(index) ? index : -1));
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
  footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
  std::string tail = footer_->Finish(layout_.key_values)->SerializeToString();
  tail += LittleEndianBytes(static_cast<uint32_t>(tail.size())).append(kParquetMagic);
  Put(MakeSeal(seal_entries_, tail) + tail);
}

}  // namespace bergy
