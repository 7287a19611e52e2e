#pragma once

#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/write/encoders/metrics.h"
#include "iceberg/write/parquet/page_compressor.h"

namespace bergy {

inline constexpr std::string_view kParquetMagic = "PAR1";

// In a footer: the table's properties that shaped the pages, if it had any but the codec.
inline constexpr const char* kPageSettingsKey = "bergy.page-settings";

// How a table's Parquet files are to be, by its schema and its properties.
struct ParquetLayout {
  // Throws kInvalid for a bad property, and kUnsupported for what Bergy cannot write.
  // `shredded` gives layouts for variants, by their places among the StoredFields.
  ParquetLayout(const Schema& table, const Properties& table_properties, const MetricsModes& modes,
                std::map<size_t, Type> shredded = {});

  // What has a chunk in each row group.
  struct StoredLeaf {
    enum class Dictionary : uint8_t { kNever, kIfItPays, kAlways };

    Leaf leaf;
    MetricsMode mode;
    int number = 0;  // among all of them
    const parquet::ColumnDescriptor* descriptor = nullptr;
    Dictionary dictionary = Dictionary::kIfItPays;
    bool has_statistics = true;
    bool has_bloom_filter = false;
  };

  std::vector<std::vector<StoredLeaf>> columns;  // the leaves of each
  std::map<size_t, Type> shredding;
  std::shared_ptr<arrow::Schema> arrow_schema;  // once variants are shredded
  std::shared_ptr<parquet::SchemaDescriptor> schema;
  PageCodec codec;
  std::string page_settings;
  std::shared_ptr<parquet::WriterProperties> properties;  // by column, it has only Bloom filters
  std::shared_ptr<parquet::ArrowWriterProperties> arrow_properties;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values;
  parquet::ApplicationVersion writer;
};

}  // namespace bergy
