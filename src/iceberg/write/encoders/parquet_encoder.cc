#include "iceberg/write/encoders/parquet_encoder.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/bloom_filter.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/search.h"
#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/limits.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/column_trials.h"
#include "iceberg/write/encoders/parquet_annotations.h"

namespace bergy {
namespace {

using Settings = parquet::WriterProperties::Builder;
using arrow::util::Codec;

// In one column of one row group, as far as a bloom filter is concerned.
constexpr int64_t kMostDistinct = 1 << 24;

void SetCompression(Settings& settings, const Properties& properties) {
  const std::string name = GetText(properties, property::kCodec);
  // Arrow's "lz4_raw" is Parquet's LZ4_RAW. The older LZ4 has a framing that readers disagree on.
  const auto codec = CheckArrow(Codec::GetCompressionType(name == "lz4" ? "lz4_raw" : name));
  if (!Codec::IsAvailable(codec)) {
    throw Unsupported("table property {} cannot be '{}': this build lacks that codec",
                      property::kCodec.name, name);
  }
  settings.compression(codec);

  const std::optional<int64_t> level = FindInteger(properties, property::kCompressionLevel);
  if (!level) {
    // The codecs' own defaults, which Java uses. Arrow's are 1 and 9.
    if (codec == arrow::Compression::ZSTD) settings.compression_level(3);
    if (codec == arrow::Compression::GZIP) settings.compression_level(6);
    return;
  }
  if (!Codec::SupportsCompressionLevel(codec)) {
    throw Invalid("table property {} cannot be set: codec {} has no levels",
                  property::kCompressionLevel.name, name);
  }
  const int least = CheckArrow(Codec::MinimumCompressionLevel(codec));
  const int most = CheckArrow(Codec::MaximumCompressionLevel(codec));
  if (*level < least || *level > most) {
    throw Invalid("table property {} cannot be '{}': the levels of {} are {} to {}",
                  property::kCompressionLevel.name, *level, name, least, most);
  }
  settings.compression_level(static_cast<int>(*level));
}

Settings FileSettings(const Properties& properties) {
  // A page's size and number of values are 32-bit numbers.
  const auto page_limit = [&](const Property& property) {
    return std::min<int64_t>(GetInteger(properties, property), 1 << 30);
  };
  Settings settings;
  settings.data_pagesize(page_limit(property::kPageSize))
      ->max_rows_per_page(page_limit(property::kPageRowLimit))
      ->dictionary_pagesize_limit(page_limit(property::kDictionarySize))
      ->data_page_version(GetText(properties, property::kPageVersion) == "v2"
                              ? parquet::ParquetDataPageVersion::V2
                              : parquet::ParquetDataPageVersion::V1)
      ->max_statistics_size(kLongestStatistic)
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->disable_write_page_index()
      ->enable_page_checksum()
      ->enable_store_decimal_as_integer();
  SetCompression(settings, properties);
  return settings;
}

// Arrow sizes a filter by its number of distinct values, and then shrinks it to fit the data.
parquet::BloomFilterOptions BloomFilter(const Properties& properties, const std::string& column) {
  const double fpp = ParseDouble(GetText(properties, property::kColumnBloomFpp, column)).value();
  const int64_t most_bytes = GetInteger(properties, property::kBloomFilterSize);
  const auto fits = [&](int64_t ndv) {
    return parquet::BlockSplitBloomFilter::OptimalNumOfBytes(ndv, fpp) <= most_bytes;
  };
  const int64_t wanted =
      std::min(FindInteger(properties, property::kColumnBloomNdv, column).value_or(kMostDistinct),
               kMostDistinct);
  return {.ndv = FirstWhereNot(2, wanted + 1, fits) - 1, .fpp = fpp};
}

const std::shared_ptr<parquet::ArrowWriterProperties>& ArrowSettings() {
  static const auto settings = parquet::ArrowWriterProperties::Builder()
                                   .enable_compliant_nested_types()
                                   ->set_time_adjusted_to_utc(false)
                                   ->set_use_threads(false)
                                   ->build();
  return settings;
}

bool HasAnnotation(const Leaf& leaf) { return leaf.type.kind >= Type::Kind::kVariant; }

}  // namespace

ParquetEncoder::ParquetEncoder(const Schema& schema, const Properties& properties,
                               MetricsModes modes)
    : GroupEncoder(kParquet, schema, std::move(modes)), settings_(FileSettings(properties)) {
  layout_.key_values = arrow::key_value_metadata({"iceberg.schema"}, {Dump(SchemaToJson(schema))});
  CheckArrow(parquet::arrow::ToParquetSchema(arrow_schema().get(), *settings_.build(),
                                             *ArrowSettings(), &layout_.schema));
  if (std::ranges::any_of(leaves(), HasAnnotation)) {
    const auto root = Annotated(layout_.schema->schema_root(), fields());
    layout_.schema = std::make_shared<parquet::SchemaDescriptor>();
    layout_.schema->Init(root);
  }

  for (size_t i = 0; i < leaves().size(); ++i) {
    const Leaf& leaf = leaves()[i];
    const auto path = layout_.schema->Column(static_cast<int>(i))->path();
    if (layout_.schema->Column(static_cast<int>(i))->max_repetition_level() > kMostNestedLists) {
      throw Unsupported("column {} has arrays or maps more than {} deep", path->ToDotVector()[0],
                        kMostNestedLists);
    }
    const bool is_boolean = leaf.type.kind == Type::Kind::kBoolean;
    // In v2 pages Arrow would choose RLE, which Iceberg's vectorised reader for Spark refuses.
    if (is_boolean) settings_.encoding(path, parquet::Encoding::PLAIN);
    if (!GetBoolean(properties, property::kColumnDictionary, leaf.name)) {
      settings_.disable_dictionary(path);
    } else if (!leaf.repeated && !is_boolean &&
               !properties.contains(std::string(property::kColumnDictionary.name) + leaf.name)) {
      undecided_.push_back(i);
    }
    if (!GetBoolean(properties, property::kColumnStatistics, leaf.name) || HasAnnotation(leaf)) {
      settings_.disable_statistics(path);
    } else if (leaf.type.kind == Type::Kind::kString && !leaf.repeated &&
               mode(leaf).kind != MetricsMode::Kind::kNone) {
      // Their bounds are slow to find, and the summary has them anyway.
      settings_.disable_statistics(path);
      layout_.without_statistics.insert(i);
    }
    // Parquet defines no hash of a boolean.
    if (GetBoolean(properties, property::kColumnBloomFilter, leaf.name) && !is_boolean) {
      settings_.enable_bloom_filter(path, BloomFilter(properties, leaf.name));
      has_bloom_filters_ = true;
    }
  }
  layout_.properties = settings_.build();
  chooses_level_ = GetText(properties, property::kCodec) == "zstd" &&
                   !FindInteger(properties, property::kCompressionLevel);

  for (const Field& column : fields())
    first_leaves_.push_back(first_leaves_.back() + Leaves({column}).size());
  empty_file_size_ = BareFooterSize(*layout_.schema, layout_.key_values) + 4 +
                     2 * std::ssize(kParquetMagic) +
                     std::ssize(MakeSeal(SealEntry(kParquetMagic), ""));
}

// Of a footer with no row groups.
int64_t ParquetEncoder::BareFooterSize(
    const parquet::SchemaDescriptor& schema,
    const std::shared_ptr<const arrow::KeyValueMetadata>& key_values) const {
  const auto builder = parquet::FileMetaDataBuilder::Make(&schema, layout_.properties);
  return std::ssize(builder->Finish(key_values)->SerializeToString());
}

std::unique_ptr<GroupFile> ParquetEncoder::NewFile(PendingFiles& files, const std::string& location,
                                                   Partition partition) const {
  return std::make_unique<ParquetFile>(*this, layout_, files, location, std::move(partition));
}

size_t ParquetEncoder::CountPieces(const Rows& rows) const {
  constexpr int64_t kLeastBytes = 256 << 10;
  // A piece's Bloom filters would lie between the chunks of the row group.
  if (has_bloom_filters_) return 1;
  return std::clamp<int64_t>(rows.bytes() / kLeastBytes, 1,
                             std::min(arrow_schema()->num_fields(), 32));
}

std::shared_ptr<parquet::WriterProperties> ParquetEncoder::SettingsFor(const Rows& rows,
                                                                       size_t first_leaf,
                                                                       size_t end_leaf) const {
  const arrow::RecordBatchVector batches = rows.batches();
  Settings settings = settings_;
  settings.memory_pool(WriterPool());
  // Arrow looks at a page's size only after each step of this many values.
  const int64_t step = layout_.properties->data_pagesize() / 2 / (rows.bytes() / rows.count() + 1);
  settings.max_row_group_length(rows.count())->write_batch_size(std::clamp<int64_t>(step, 1, 1024));
  for (const size_t i : undecided_) {
    if (i < first_leaf || i >= end_leaf || !RarelyRepeats(batches, leaves()[i], rows.count()))
      continue;
    const auto path = layout_.schema->Column(static_cast<int>(i))->path();
    settings.disable_dictionary(path);
    if (chooses_level_ && FastZstdWillDo(batches, leaves()[i], rows.count()))
      settings.compression_level(path, 1);
  }
  // With one page, the footer says all that an index would.
  if (rows.count() > layout_.properties->max_rows_per_page() ||
      rows.bytes() > layout_.properties->data_pagesize()) {
    settings.enable_write_page_index();
    for (const size_t i : layout_.without_statistics) {
      if (i >= first_leaf && i < end_leaf && LooksSorted(batches, leaves()[i], rows.count()))
        settings.enable_statistics(layout_.schema->Column(static_cast<int>(i))->path());
    }
  }
  return settings.build();
}

EncodedPiece ParquetEncoder::EncodePiece(const Rows& rows, size_t number, size_t count) const {
  const size_t first = number * arrow_schema()->num_fields() / count;
  const size_t end = (number + 1) * arrow_schema()->num_fields() / count;
  std::vector<int> columns(end - first);
  std::iota(columns.begin(), columns.end(), first);
  const arrow::RecordBatchVector batches = rows.batches();
  const auto table = CheckArrow(
      CheckArrow(arrow::Table::FromRecordBatches(arrow_schema(), batches))->SelectColumns(columns));

  const int64_t expected = 4096 + rows.bytes() / 2 / static_cast<int64_t>(count);
  const auto sink = CheckArrow(arrow::io::BufferOutputStream::Create(expected, WriterPool()));
  const auto writer = CheckArrow(parquet::arrow::FileWriter::Open(
      *table->schema(), WriterPool(), sink,
      SettingsFor(rows, first_leaves_[first], first_leaves_[end]), ArrowSettings()));
  CheckArrow(writer->WriteTable(*table, rows.count()));
  CheckArrow(writer->Close());

  EncodedPiece piece{.bytes = CheckArrow(sink->Finish()), .footer = writer->metadata()};
  const std::string_view file(*piece.bytes);
  piece.body = ParquetBody(file, *piece.footer);
  piece.seal_entries = SealEntriesOfBody(file, *piece.footer);
  const auto chunks = piece.footer->RowGroup(0);
  // A chunk's offsets take a few more bytes further into a file.
  piece.size = std::ssize(file) - 12 + std::ssize(piece.seal_entries) -
               BareFooterSize(*piece.footer->schema(), nullptr) +
               int64_t{3} * chunks->num_columns();

  piece.summaries = Summaries(rows, first_leaves_[first], first_leaves_[end]);
  for (int i = 0; i < chunks->num_columns(); ++i) {
    piece.summaries[i].size = chunks->ColumnChunk(i)->total_compressed_size();
  }
  return piece;
}

}  // namespace bergy
