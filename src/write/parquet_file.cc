#include "write/parquet_file.h"

#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <map>
#include <utility>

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

ParquetFile::ParquetFile(const GroupEncoder& encoder, PendingFiles& files,
                         const std::string& location, Partition partition)
    : encoder_(encoder),
      output_(files.Create(location)),
      footer_(parquet::FileMetaDataBuilder::Make(&encoder.parquet_schema(),
                                                 encoder.parquet_properties())),
      summaries_(encoder.leaves().size()),
      entry_{.path = location, .partition = std::move(partition)},
      expected_size_(encoder.empty_file_size()) {
  Put(kParquetMagic);
}

void ParquetFile::Put(std::string_view bytes) {
  output_->Append(bytes);
  entry_.size += std::ssize(bytes);
}

void ParquetFile::Append(EncodedGroup group) {
  const auto index = static_cast<int32_t>(entry_.split_offsets.size());
  const int64_t rows = group.pieces.at(0).footer->num_rows();
  entry_.split_offsets.push_back(entry_.size);
  entry_.record_count += rows;
  expected_size_ += group.size();

  parquet::RowGroupMetaDataBuilder& copy = *footer_->AppendRowGroup();
  copy.set_num_rows(rows);
  int64_t bytes = 0;
  int32_t leaf = 0;
  for (EncodedPiece& piece : group.pieces) {
    const int64_t shift = entry_.size - std::ssize(kParquetMagic);
    const std::unique_ptr<parquet::RowGroupMetaData> source = piece.footer->RowGroup(0);
    for (int i = 0; i < source->num_columns(); ++i, ++leaf) {
      const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = source->ColumnChunk(i);
      parquet::ColumnChunkMetaDataBuilder& described = *copy.NextColumnChunk();
      if (encoder_.leaves_out_statistics(leaf))
        described.SetStatistics(StringStatistics(piece.summaries[i]));
      CopyChunk(*chunk, shift, piece.summaries[i].nans > 0, described);
      if (const std::optional<int64_t> offset = chunk->bloom_filter_offset()) {
        const auto length = static_cast<int32_t>(chunk->bloom_filter_length().value());
        bloom_filters_.push_back({{index, leaf}, {*offset + shift, length}});
      }
      Merge(summaries_[leaf], std::move(piece.summaries[i]));
    }
    bytes += source->total_byte_size();
    Put(piece.body);
  }
  copy.Finish(bytes, static_cast<int16_t>(std::in_range<int16_t>(index) ? index : -1));
}

ContentFile ParquetFile::Close() {
  footer_->SetIndexLocations(parquet::IndexKind::kBloomFilter, bloom_filters_);
  const std::string footer = footer_->Finish(encoder_.key_values())->SerializeToString();
  Put(footer + LittleEndianBytes(static_cast<uint32_t>(footer.size())).append(kParquetMagic));
  output_->Close();

  for (size_t i = 0; i < summaries_.size(); ++i) {
    const Leaf& leaf = encoder_.leaves()[i];
    if (const MetricsMode mode = encoder_.mode(leaf); mode.kind != MetricsMode::Kind::kNone) {
      entry_.metrics.push_back(ToMetrics(leaf, summaries_[i], mode));
    }
  }
  std::ranges::sort(entry_.metrics, {}, &ColumnMetrics::id);
  return std::move(entry_);
}

}  // namespace bergy
