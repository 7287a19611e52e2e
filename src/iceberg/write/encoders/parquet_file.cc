#include "iceberg/write/encoders/parquet_file.h"

#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <map>
#include <utility>

#include "iceberg/io/reading/seal.h"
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

}  // namespace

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
    }
    bytes += source->total_byte_size();
    Put(piece.body);
    seal_entries_ += piece.seal_entries;
  }
  copy.Finish(bytes, static_cast<int16_t>(std::in_range<int16_t>(index) ? index : -1));
}

void ParquetFile::PutEnd() {
  footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
  std::string tail = footer_->Finish(layout_.key_values)->SerializeToString();
  tail += LittleEndianBytes(static_cast<uint32_t>(tail.size())).append(kParquetMagic);
  Put(MakeSeal(seal_entries_, tail) + tail);
}

}  // namespace bergy
