#include "iceberg/write/parquet/chunk_encoder.h"

#include <arrow/record_batch.h>
#include <parquet/bloom_filter_writer.h>
#include <parquet/column_page.h>

#include <algorithm>

#include "iceberg/write/encoders/array_values.h"
#include "iceberg/write/parquet/dictionary_trial.h"
#include "iceberg/write/parquet/levels.h"
#include "iceberg/write/parquet/page_sink.h"
#include "iceberg/write/parquet/statistics.h"
#include "iceberg/write/rows.h"

namespace bergy {
namespace {

// Few enough that their levels stay in the processor's cache.
constexpr int64_t kMostValuesAtOnce = 8192;

// Arrow lets a null string have some.
int64_t BytesOfNulls(const arrow::ArrayVector& texts) {
  int64_t size = 0;
  for (const auto& array : texts) {
    const arrow::ArrayData& data = *array->data();
    for (int64_t row = 0, end = data.MayHaveNulls() ? data.length : 0; row < end; ++row)
      size += BitAt(data, 0, row) ? 0 : OffsetAt(data, row + 1) - OffsetAt(data, row);
  }
  return size;
}

// Summarises a leaf that is not repeated, a page at a time.
class PageSummaries {
 public:
  PageSummaries(const arrow::RecordBatchVector& rows, const Leaf& leaf)
      : next_batch_(rows.begin()), leaf_(leaf) {}

  LeafSummary Next(int64_t count) {
    LeafSummary summary;
    while (summary.values < count) {
      if (!array_ || row_ == array_->length()) {
        array_ = LeafArray(**next_batch_++, leaf_);
        row_ = 0;
      }
      const int64_t end = std::min(row_ + count - summary.values, array_->length());
      Merge(summary, Summarize(*array_, std::exchange(row_, end), end));
    }
    return summary;
  }

 private:
  arrow::RecordBatchVector::const_iterator next_batch_;
  const Leaf& leaf_;
  std::shared_ptr<arrow::Array> array_;
  int64_t row_ = 0;
};

// Arrow finds the statistics of a repeated leaf. Those of any other come from its summary, which
// the manifest needs anyway.
std::shared_ptr<parquet::WriterProperties> ChunkSettings(const ParquetLayout& layout,
                                                         const ParquetLayout::StoredLeaf& stored,
                                                         const arrow::ArrayVector& values,
                                                         int64_t value_size) {
  using enum ParquetLayout::StoredLeaf::Dictionary;
  const parquet::WriterProperties& file = *layout.properties;
  parquet::WriterProperties::Builder settings;
  settings.memory_pool(WriterPool())
      ->data_pagesize(file.data_pagesize())
      ->max_rows_per_page(file.max_rows_per_page())
      ->dictionary_pagesize_limit(file.dictionary_pagesize_limit())
      ->data_page_version(file.data_page_version())
      ->max_statistics_size(kLongestStatistic)
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      // For booleans in v2 pages Arrow would choose RLE, which Spark's vectorised reader refuses.
      ->encoding(parquet::Encoding::PLAIN)
      // So that pages end with rows.
      ->enable_write_page_index()
      // Arrow looks at a page's size only after each step of this many values.
      ->write_batch_size(
          std::clamp<int64_t>(file.data_pagesize() / 8 / value_size, 1, kMostValuesAtOnce / 2));
  if (stored.dictionary == kNever ||
      (stored.dictionary == kIfItPays &&
       WouldWasteDictionary(values, file.dictionary_pagesize_limit() / value_size))) {
    settings.disable_dictionary();
  }
  if (!stored.leaf.repeated || !stored.has_statistics ||
      stored.leaf.type.kind >= Type::Kind::kVariant) {
    settings.disable_statistics();
  }
  return settings.build();
}

}  // namespace

ParquetChunk EncodeChunk(const ParquetLayout& layout, const ParquetLayout::StoredLeaf& stored,
                         const arrow::RecordBatchVector& rows, bool has_page_bounds,
                         LeafSummary& summary) {
  const Leaf& leaf = stored.leaf;
  const parquet::ColumnDescriptor& descriptor = *stored.descriptor;
  const int column = leaf.positions[0];
  Levels levels(*layout.arrow_schema->field(column), std::span(leaf.positions).subspan(1));
  arrow::ArrayVector values;
  int64_t count = 0;
  int64_t size = 0;
  for (const auto& batch : rows) {
    const auto& array = values.emplace_back(levels.ValuesOf(*batch->column_data()[column]));
    count += array->length();
    size += SizeOf(*array->data(), 0, array->length());
  }

  ParquetChunk chunk;
  if (descriptor.physical_type() == parquet::Type::BYTE_ARRAY)
    chunk.text_size = size - (count * int64_t{sizeof(int32_t)}) - BytesOfNulls(values);
  PageSummaries summaries(rows, leaf);
  const auto bounds = has_page_bounds && stored.has_statistics
                          ? parquet::ColumnIndexBuilder::Make(&descriptor)
                          : nullptr;
  const auto note_page = [&](const parquet::DataPage& page) {
    if (leaf.repeated) return bounds ? bounds->AddPage(page.statistics(), {}) : void();
    LeafSummary of_page = summaries.Next(page.num_values());
    if (bounds) bounds->AddPage(ToStatistics(of_page, leaf, descriptor), {});
    Merge(summary, std::move(of_page));
  };

  std::unique_ptr<parquet::BloomFilterBuilder> filters;
  if (stored.has_bloom_filter) {
    filters = parquet::BloomFilterBuilder::Make(layout.schema.get(), layout.properties.get());
    filters->AppendRowGroup();
  }
  const auto settings = ChunkSettings(layout, stored, values, (size / (count + 1)) + 1);
  const auto described = parquet::ColumnChunkMetaDataBuilder::Make(settings, &descriptor);
  const auto writer = parquet::ColumnWriter::Make(
      described.get(), std::make_unique<PageSink>(chunk, layout.codec, size, note_page),
      settings.get(), filters ? filters->CreateBloomFilter(stored.number) : nullptr);
  parquet::ArrowWriteContext context(WriterPool(), layout.arrow_properties.get());
  for (size_t i = 0; i < rows.size(); ++i) {
    const arrow::ArrayData& array = *rows[i]->column_data()[column];
    const int64_t step = (kMostValuesAtOnce * array.length / (values[i]->length() + 1)) + 1;
    for (int64_t row = 0; row < array.length; row += step) {
      const auto some = levels.Find(array, row, std::min(step, array.length - row));
      CheckArrow(writer->WriteArrow(levels.definitions().data(), levels.repetitions(),
                                    std::ssize(levels.definitions()), *some, &context,
                                    levels.is_leaf_optional()));
    }
  }
  writer->Close();

  if (stored.has_statistics && !leaf.repeated) {
    chunk.statistics = ToStatistics(summary, leaf, descriptor);
  } else {
    chunk.statistics = StatisticsOf(
        *parquet::ColumnChunkMetaData::Make(described->contents(), &descriptor,
                                            parquet::default_reader_properties(), &layout.writer),
        descriptor);
  }
  if (filters) chunk.bloom_filter = Written([&](auto* sink) { filters->WriteTo(sink); });
  if (bounds) {
    bounds->Finish();
    chunk.page_bounds = Written([&](auto* sink) { bounds->WriteTo(sink); });
  }
  return chunk;
}

}  // namespace bergy
