#include "upkeep/import/parquet_footer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>

#include "base/decimal_text.h"
#include "base/error.h"
#include "base/json_document.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Logical = parquet::LogicalType;
using Physical = parquet::Type;

constexpr int64_t kUsualFooter = 64 << 10;

std::shared_ptr<parquet::FileMetaData> ReadMetadata(const InputFile& file) {
  constexpr int64_t kEnd = 8;  // the footer's size, and the magic bytes
  const auto last = [&](int64_t count) { return file.Read(file.size() - count, count); };
  std::string tail = last(std::min(file.size(), kUsualFooter));
  if (tail.ends_with("PARE")) throw Unsupported("it is encrypted, which is not supported");
  if (file.size() < kEnd + 4 || !tail.ends_with("PAR1")) {
    throw Corrupt("it is not a Parquet file, or is cut short");
  }
  const int64_t size = LoadLittleEndian<uint32_t>(tail.substr(tail.size() - kEnd));
  if (size > file.size() - kEnd - 4) throw Corrupt("its footer is damaged");
  if (size + kEnd > std::ssize(tail)) tail = last(size + kEnd);
  auto length = static_cast<uint32_t>(size);
  auto metadata = parquet::FileMetaData::Make(tail.data() + tail.size() - kEnd - size, &length);
  if (metadata->is_encryption_algorithm_set()) {
    throw Unsupported("it is encrypted, which is not supported");
  }
  return metadata;
}

Type PlainType(const parquet::ColumnDescriptor& column) {
  switch (column.physical_type()) {
    case Physical::BOOLEAN:
      return {kBoolean};
    case Physical::INT32:
      return {kInt};
    case Physical::INT64:
      return {kLong};
    case Physical::INT96:
      return {kTimestampTz};
    case Physical::FLOAT:
      return {kFloat};
    case Physical::DOUBLE:
      return {kDouble};
    case Physical::BYTE_ARRAY:
      return {kBinary};
    default:
      return FixedType(column.type_length());
  }
}

// Gives a leaf its Iceberg type. Spark would read the greater unsigned numbers as negative, and
// milliseconds as microseconds.
void SetType(const parquet::ColumnDescriptor& descriptor, StoredColumn& column) {
  const Logical& logical = *descriptor.logical_type();
  const auto unknown = [&](std::string description, std::optional<Type> copied_as = {}) {
    column.type = {kUnknown};
    column.copied_as = std::move(copied_as);
    column.description = std::move(description);
  };
  const auto time = [&](Type::Kind kind, Logical::TimeUnit::unit unit) {
    column.type = {kind};
    if (unit == Logical::TimeUnit::MICROS) return;
    if (unit == Logical::TimeUnit::MILLIS) return unknown("a time in milliseconds", Type{kind});
    unknown("a time in nanoseconds");
    if (kind != kTime) column.copied_as = Type{kind == kTimestamp ? kTimestampNs : kTimestampTzNs};
  };
  column.type = PlainType(descriptor);
  column.is_int96 = descriptor.physical_type() == Physical::INT96;
  if (logical.is_int()) {
    const auto& number = static_cast<const parquet::IntLogicalType&>(logical);
    if (!number.is_signed() && number.bit_width() >= 32) {
      unknown(fmt::format("unsigned {}-bit integer", number.bit_width()),
              number.bit_width() == 32 ? Type{kLong} : DecimalType(20, 0));
    }
  } else if (logical.is_decimal()) {
    const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(logical);
    if (decimal.precision() > kMostDigits) return unknown("decimal of more than 38 digits");
    column.type = DecimalType(decimal.precision(), decimal.scale());
  } else if (logical.is_timestamp()) {
    const auto& stamp = static_cast<const parquet::TimestampLogicalType&>(logical);
    time(stamp.is_adjusted_to_utc() ? kTimestampTz : kTimestamp, stamp.time_unit());
  } else if (logical.is_time()) {
    time(kTime, static_cast<const parquet::TimeLogicalType&>(logical).time_unit());
  } else if (logical.is_date()) {
    column.type = {kDate};
  } else if (logical.is_string() || logical.is_enum() || logical.is_JSON()) {
    column.type = {kString};
  } else if (logical.is_UUID()) {
    column.type = {kUuid};
  } else if (!logical.is_none() && !logical.is_BSON()) {
    unknown("Parquet type " + logical.ToString());
    if (logical.is_null()) column.copied_as = Type{kUnknown};
    if (logical.is_float16()) column.copied_as = Type{kFloat};
  }
  const parquet::schema::Node* parent = descriptor.schema_node()->parent();
  if (parent->logical_type() && parent->logical_type()->is_variant()) unknown("part of a variant");
}

bool IsJulian(const StoredColumn& column, const parquet::FileMetaData& metadata) {
  const auto& notes = metadata.key_value_metadata();
  if (!notes || (column.type.kind != kDate && column.type.kind != kTimestampTz && !column.is_int96))
    return false;
  const std::string version = notes->Get("org.apache.spark.version").ValueOr("");
  return version.starts_with("2.") || (column.is_int96 && version.starts_with("3.0.")) ||
         notes->Contains(column.is_int96 ? "org.apache.spark.legacyINT96"
                                         : "org.apache.spark.legacyDateTime");
}

// Spark stores an interval as a plain number, and says what it is only in a schema of its own.
void MarkIntervals(const parquet::FileMetaData& metadata, std::vector<StoredColumn>& columns) {
  const auto& notes = metadata.key_value_metadata();
  const std::string schema =
      notes ? notes->Get("org.apache.spark.sql.parquet.row.metadata").ValueOr("") : "";
  if (schema.find("\"interval ") == std::string::npos) return;
  JsonDocument document;
  if (document.Parse(schema, {.deepest = 400})) return;
  const auto is_interval = [](const JsonNode& node) {
    return Lower(node.key).ends_with("type") && node.text.starts_with("interval ");
  };
  document.root().ForEach([&](const JsonNode& fields) {
    size_t place = 0;
    fields.ForEach([&](const JsonNode& field) {
      if (place < columns.size() && std::any_of(&field, &field + field.span, is_interval)) {
        StoredColumn& column = columns[place];
        column = {column.name, column.id, column.required, Type{kUnknown},
                  "an interval of Spark's"};
      }
      ++place;
    });
  });
}

// Arrow knows the many ways in which lists and maps have been laid out.
StoredColumn Describe(const parquet::arrow::SchemaField& field,
                      const parquet::FileMetaData& metadata) {
  StoredColumn column{.name = field.field->name(), .required = !field.field->nullable()};
  if (const auto& notes = field.field->metadata()) {
    const auto id = ParseInteger(notes->Get("PARQUET:field_id").ValueOr(""));
    if (id >= 0) column.id = FieldId{static_cast<int32_t>(*id)};
  }
  if (field.is_leaf()) {
    column.leaf = field.column_index;
    SetType(*metadata.schema()->Column(column.leaf), column);
    column.is_julian = IsJulian(column, metadata);
    return column;
  }
  const arrow::Type::type kind = field.field->type()->id();
  column.type = {kind == arrow::Type::STRUCT ? kStruct : kind == arrow::Type::MAP ? kMap : kList};
  for (const auto& child : (kind == arrow::Type::MAP ? field.children[0] : field).children) {
    column.children.push_back(Describe(child, metadata));
  }
  return column;
}

// Null if the bytes are no value of the column, as when a writer has cut them short.
Literal DecodeBound(const std::string& bytes, const StoredColumn& column,
                    const parquet::ColumnDescriptor& descriptor) {
  const Physical::type physical = descriptor.physical_type();
  if (physical == Physical::INT32 || physical == Physical::INT64) {
    if (bytes.size() != (physical == Physical::INT32 ? 4U : 8U)) return {};
    const int64_t number = FromBytes(bytes, {kLong}).integer();
    return column.type.kind == kDecimal ? Literal(Int128{number}) : number;
  }
  if ((physical == Physical::FIXED_LEN_BYTE_ARRAY &&
       std::ssize(bytes) != descriptor.type_length()) ||
      (column.type.kind == kString && !IsUtf8(bytes))) {
    return {};
  }
  return FromBytes(bytes, column.type);
}

// Footers count no NaNs, and an engine that takes a missing count for zero would drop them with a
// file whose bounds it trusts. Without a stated order, bytes may have been compared as if signed.
bool MayHaveBounds(const StoredColumn& column, const parquet::ColumnDescriptor& descriptor) {
  if (column.type.is_floating() || column.is_int96 || column.type.kind == kUnknown) return false;
  return descriptor.physical_type() < Physical::BYTE_ARRAY ||
         descriptor.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER;
}

StoredLeaf ReadLeaf(const StoredColumn& column, const parquet::FileMetaData& metadata,
                    const std::vector<std::unique_ptr<parquet::RowGroupMetaData>>& groups) {
  const parquet::ColumnDescriptor& descriptor = *metadata.schema()->Column(column.leaf);
  // Early versions of Arrow's writer miscounted nulls, and misordered decimals.
  const parquet::ApplicationVersion& writer = metadata.writer_version();
  const bool trusted = !writer.application_.starts_with("parquet-cpp") || writer.version.major >= 6;
  bool bounded = MayHaveBounds(column, descriptor);
  StoredLeaf leaf{.nulls = 0};
  for (const auto& group : groups) {
    const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group->ColumnChunk(column.leaf);
    if (!chunk->file_path().empty()) throw Unsupported("its rows are in other files");
    if (chunk->compression() == arrow::Compression::LZO ||
        chunk->compression() == arrow::Compression::LZ4_HADOOP) {
      throw Unsupported("its compression, LZO or Hadoop's LZ4, is not supported");
    }
    leaf.size += chunk->total_compressed_size();
    const auto found = trusted && chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
    const parquet::EncodedStatistics statistics = found ? *found : parquet::EncodedStatistics();
    if (descriptor.max_definition_level() > 0) {
      if (!statistics.has_null_count || statistics.null_count < 0 ||
          statistics.null_count > chunk->num_values()) {
        leaf.nulls.reset();
      }
      if (leaf.nulls) *leaf.nulls += statistics.null_count;
    }
    bounded = bounded && leaf.nulls;
    if (!bounded || statistics.null_count == chunk->num_values()) continue;
    const bool inexact =
        statistics.is_min_value_exact == false || statistics.is_max_value_exact == false;
    bounded = statistics.has_min && statistics.has_max &&
              (!inexact || column.type.kind == kString || column.type.kind == kBinary);
    const Literal least = DecodeBound(statistics.min(), column, descriptor);
    const Literal greatest = DecodeBound(statistics.max(), column, descriptor);
    bounded = bounded && !least.is_null() && least <= greatest;
    if (leaf.least.is_null() || least < leaf.least) leaf.least = least;
    leaf.greatest = std::max(leaf.greatest, greatest);
  }
  if (!bounded) leaf.least = leaf.greatest = {};
  return leaf;
}

int64_t StartOf(const parquet::RowGroupMetaData& group) {
  const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group.ColumnChunk(0);
  const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
  return dictionary > 0 ? std::min(dictionary, chunk->data_page_offset())
                        : chunk->data_page_offset();
}

ParquetFooter Summarize(const parquet::FileMetaData& metadata, int64_t size) {
  const parquet::SchemaDescriptor& schema = *metadata.schema();
  if (schema.num_columns() == 0) throw Unsupported("it has no columns");
  parquet::arrow::SchemaManifest tree;
  CheckArrow(parquet::arrow::SchemaManifest::Make(&schema, nullptr,
                                                  parquet::ArrowReaderProperties(), &tree));
  auto columns = std::make_shared<std::vector<StoredColumn>>();
  for (const auto& field : tree.schema_fields) columns->push_back(Describe(field, metadata));
  MarkIntervals(metadata, *columns);

  ParquetFooter footer{columns, std::vector<StoredLeaf>(schema.num_columns()), size};
  std::vector<std::unique_ptr<parquet::RowGroupMetaData>> groups;
  for (int i = 0; i < metadata.num_row_groups(); ++i) {
    std::unique_ptr<parquet::RowGroupMetaData> group = metadata.RowGroup(i);
    if (group->num_rows() < 0 || group->num_rows() > metadata.num_rows() - footer.rows) {
      throw Corrupt("its row groups have more rows than the file");
    }
    if (group->num_rows() == 0) continue;
    footer.rows += group->num_rows();
    footer.split_offsets.push_back(StartOf(*group));
    groups.push_back(std::move(group));
  }
  std::vector<int64_t>& offsets = footer.split_offsets;
  if (std::ranges::any_of(offsets, [&](int64_t offset) { return offset < 0 || offset >= size; })) {
    throw Corrupt("it has a row group that lies outside it");
  }
  if (std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end()) offsets.clear();

  const std::function<void(const StoredColumn&)> read = [&](const StoredColumn& column) {
    if (column.leaf >= 0) footer.leaves[column.leaf] = ReadLeaf(column, metadata, groups);
    std::ranges::for_each(column.children, read);
  };
  std::ranges::for_each(*columns, read);
  return footer;
}

}  // namespace

ParquetFooter ReadParquetFooter(const InputFile& file) {
  OpenSealed(file, kParquet);  // verifies the footer
  try {
    return Summarize(*ReadMetadata(file), file.size());
  } catch (const parquet::ParquetException& failure) {
    throw Corrupt("its footer is damaged: {}", Trim(failure.what()));
  }
}

}  // namespace bergy
