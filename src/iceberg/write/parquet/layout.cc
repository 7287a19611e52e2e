#include "iceberg/write/parquet/layout.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/bloom_filter.h>

#include <algorithm>

#include "base/error.h"
#include "base/search.h"
#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/limits.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/parquet/annotations.h"

namespace bergy {
namespace {

// In one column of one row group, as far as a bloom filter is concerned.
constexpr int64_t kMostDistinct = 1 << 24;

PageCodec CodecOf(const Properties& properties) {
  using arrow::util::Codec;
  const std::string name = GetText(properties, property::kCodec);
  // Arrow's "lz4_raw" is Parquet's LZ4_RAW. The older LZ4 has a framing that readers disagree on.
  const auto codec = CheckArrow(Codec::GetCompressionType(name == "lz4" ? "lz4_raw" : name));
  if (!Codec::IsAvailable(codec)) {
    throw Unsupported("table property {} cannot be '{}': this build lacks that codec",
                      property::kCodec.name, name);
  }
  const std::optional<int64_t> level = FindInteger(properties, property::kCompressionLevel);
  // gzip's own default, which Java uses. Arrow's is 9.
  if (!level) return {codec, codec == arrow::Compression::GZIP ? std::optional(6) : std::nullopt};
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
  return {codec, static_cast<int>(*level)};
}

parquet::WriterProperties::Builder FileSettings(const Properties& properties) {
  // A page's size and number of values are 32-bit numbers.
  const auto page_limit = [&](const Property& property) {
    return std::min<int64_t>(GetInteger(properties, property), 1 << 30);
  };
  parquet::WriterProperties::Builder settings;
  settings.memory_pool(WriterPool())
      ->data_pagesize(page_limit(property::kPageSize))
      ->max_rows_per_page(page_limit(property::kPageRowLimit))
      ->dictionary_pagesize_limit(page_limit(property::kDictionarySize))
      ->data_page_version(GetText(properties, property::kPageVersion) == "v2"
                              ? parquet::ParquetDataPageVersion::V2
                              : parquet::ParquetDataPageVersion::V1)
      ->enable_store_decimal_as_integer();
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

// A footer does not show these, so a chunk is copied only from a file that records the same.
std::string PageSettings(const Properties& properties) {
  std::string text;
  for (const Property& property :
       {property::kCompressionLevel, property::kPageSize, property::kPageRowLimit,
        property::kPageVersion, property::kDictionarySize, property::kColumnDictionary,
        property::kColumnStatistics, property::kColumnBloomFpp, property::kColumnBloomNdv,
        property::kBloomFilterSize}) {
    for (const auto& [name, value] : properties) {
      if (name.starts_with(property.name) && value != property.fallback)
        text += fmt::format("{}={}\n", name, value);
    }
  }
  return text;
}

}  // namespace

ParquetLayout::ParquetLayout(const Schema& table, const Properties& table_properties,
                             const MetricsModes& modes, std::map<size_t, Type> shredded)
    : shredding(std::move(shredded)),
      codec(CodecOf(table_properties)),
      page_settings(PageSettings(table_properties)),
      arrow_properties(parquet::ArrowWriterProperties::Builder()
                           .enable_compliant_nested_types()
                           ->set_time_adjusted_to_utc(false)
                           ->build()) {
  const auto notes =
      arrow::key_value_metadata({"iceberg.schema"}, {Dump(SchemaToJson(table))})->Copy();
  if (!page_settings.empty()) notes->Append(kPageSettingsKey, page_settings);
  key_values = notes;

  const std::vector<Field> fields = StoredFields(table.fields);
  std::vector<Field> stored_fields = fields;
  for (const auto& [place, type] : shredding) stored_fields[place].type = type;
  arrow_schema = ToArrowSchema(stored_fields);
  auto settings = FileSettings(table_properties);
  CheckArrow(parquet::arrow::ToParquetSchema(arrow_schema.get(), *settings.build(),
                                             *arrow_properties, &schema));
  const auto is_annotated = [](const Leaf& leaf) { return leaf.type.kind >= Type::Kind::kVariant; };
  const std::vector<Leaf> leaves = Leaves(stored_fields);
  if (!shredding.empty() || std::ranges::any_of(leaves, is_annotated)) {
    const auto root = Annotated(schema->schema_root(), fields);
    schema = std::make_shared<parquet::SchemaDescriptor>();
    schema->Init(root);
  }

  columns.resize(arrow_schema->num_fields());
  for (int number = 0; const Leaf& leaf : leaves) {
    const size_t place = leaf.positions[0];
    const bool is_shredded = shredding.contains(place);
    StoredLeaf& stored = columns[place].emplace_back(
        leaf, modes.at(is_shredded ? fields[place].id : leaf.id), number, schema->Column(number));
    ++number;
    if (is_shredded && stored.descriptor->name() != "typed_value")
      stored.leaf.type = fields[place].type;
    if (stored.descriptor->max_repetition_level() > kMostNestedLists) {
      throw Unsupported("column {} has arrays or maps more than {} deep",
                        stored.descriptor->path()->ToDotVector()[0], kMostNestedLists);
    }
    // Parquet defines neither a dictionary nor a hash of booleans.
    const bool is_boolean = leaf.type.kind == Type::Kind::kBoolean;
    if (is_boolean || !GetBoolean(table_properties, property::kColumnDictionary, leaf.name)) {
      stored.dictionary = StoredLeaf::Dictionary::kNever;
    } else if (table_properties.contains(std::string(property::kColumnDictionary.name) +
                                         leaf.name)) {
      stored.dictionary = StoredLeaf::Dictionary::kAlways;
    }
    stored.has_statistics = GetBoolean(table_properties, property::kColumnStatistics, leaf.name);
    stored.has_bloom_filter =
        !is_boolean && GetBoolean(table_properties, property::kColumnBloomFilter, leaf.name);
    if (stored.has_bloom_filter)
      settings.enable_bloom_filter(stored.descriptor->path(),
                                   BloomFilter(table_properties, leaf.name));
  }
  properties = settings.compression(codec.type)->build();
  writer = parquet::ApplicationVersion(properties->created_by());
}

}  // namespace bergy
