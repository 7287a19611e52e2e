#pragma once

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <memory>
#include <string_view>
#include <vector>

#include "write/metrics.h"
#include "write/rows.h"

namespace bergy {

inline constexpr std::string_view kParquetMagic = "PAR1";

// Throws kUnsupported for a table whose files must be encrypted.
void RequireUnencrypted(const Properties& properties);

// One row group, as a Parquet file of its own.
struct EncodedGroup {
  std::shared_ptr<arrow::Buffer> file;
  std::shared_ptr<parquet::FileMetaData> footer;
  std::string_view body;               // of `file`: the column chunks and bloom filters
  std::vector<LeafSummary> summaries;  // one for each leaf
  int64_t size = 0;                    // about what it adds to a file, the footer's growth included
};

// Encodes row groups of one schema as a table's properties ask. Thread-safe.
class GroupEncoder {
 public:
  // `modes` has every leaf. Throws kUnsupported for a table whose files Bergy cannot write, and
  // kInvalid for a bad property.
  GroupEncoder(const Schema& schema, const Properties& properties, MetricsModes modes);

  // Throws kInvalid unless rows with this schema can be encoded.
  void CheckSchema(const arrow::Schema& schema) const;

  // `rows` is not empty.
  EncodedGroup Encode(const Rows& rows) const;

  const std::vector<Leaf>& leaves() const { return leaves_; }
  MetricsMode mode(const Leaf& leaf) const { return modes_.at(leaf.id); }

  // What a file's footer is built from.
  const parquet::SchemaDescriptor& parquet_schema() const { return *parquet_schema_; }
  const std::shared_ptr<parquet::WriterProperties>& parquet_properties() const { return built_; }
  const std::shared_ptr<const arrow::KeyValueMetadata>& key_values() const { return key_values_; }

  // The size of a file with no row groups.
  int64_t empty_file_size() const { return empty_file_size_; }

 private:
  std::vector<Leaf> leaves_;
  MetricsModes modes_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::shared_ptr<parquet::SchemaDescriptor> parquet_schema_;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values_;
  parquet::WriterProperties::Builder settings_;
  std::shared_ptr<parquet::WriterProperties> built_;
  std::vector<size_t> undecided_;  // leaves that get a dictionary only if their values repeat
  bool chooses_level_ = false;     // of zstd, for those that get none
  int64_t bare_footer_size_ = 0;   // with no row groups and no key-values
  int64_t empty_file_size_ = 0;
};

}  // namespace bergy
