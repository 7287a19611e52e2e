#pragma once

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include "write/metrics.h"
#include "write/rows.h"

namespace bergy {

inline constexpr std::string_view kParquetMagic = "PAR1";

// Longer least and greatest values are left out of Parquet's statistics, which repeat them for
// every page. The manifest's bounds do not come from there.
inline constexpr size_t kLongestStatistic = 512;

// Throws kUnsupported for a table whose files must be encrypted.
void RequireUnencrypted(const Properties& properties);

// Some columns of one row group, as a Parquet file of their own.
struct EncodedPiece {
  std::shared_ptr<arrow::Buffer> file;
  std::shared_ptr<parquet::FileMetaData> footer;
  std::string_view body;               // of `file`: the column chunks and bloom filters
  std::vector<LeafSummary> summaries;  // one for each leaf
  int64_t size = 0;                    // about what it adds to a file, the footer's growth included
};

struct EncodedGroup {
  int64_t size() const;

  std::vector<EncodedPiece> pieces;  // in the order of the columns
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
  EncodedGroup Encode(const Rows& rows) const { return {{EncodePiece(rows, 0, 1)}}; }

  // The same in pieces, for several threads. How many there are makes no difference to the file.
  size_t CountPieces(const Rows& rows) const;
  EncodedPiece EncodePiece(const Rows& rows, size_t number, size_t count) const;

  const std::vector<Leaf>& leaves() const { return leaves_; }
  MetricsMode mode(const Leaf& leaf) const { return modes_.at(leaf.id); }

  // Whether a chunk's statistics must be made from its summary, as the piece has none.
  bool leaves_out_statistics(size_t leaf) const { return without_statistics_.contains(leaf); }

  // What a file's footer is built from.
  const parquet::SchemaDescriptor& parquet_schema() const { return *parquet_schema_; }
  const std::shared_ptr<parquet::WriterProperties>& parquet_properties() const { return built_; }
  const std::shared_ptr<const arrow::KeyValueMetadata>& key_values() const { return key_values_; }

  // The size of a file with no row groups.
  int64_t empty_file_size() const { return empty_file_size_; }

 private:
  std::shared_ptr<parquet::WriterProperties> SettingsFor(const Rows& rows, size_t first_leaf,
                                                         size_t end_leaf) const;
  int64_t BareFooterSize(const parquet::SchemaDescriptor& schema,
                         const std::shared_ptr<const arrow::KeyValueMetadata>& key_values) const;

  std::vector<Leaf> leaves_;
  std::vector<size_t> first_leaves_{0};  // of each column, and then the end
  MetricsModes modes_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::shared_ptr<parquet::SchemaDescriptor> parquet_schema_;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values_;
  parquet::WriterProperties::Builder settings_;
  std::shared_ptr<parquet::WriterProperties> built_;
  std::vector<size_t> undecided_;  // leaves that get a dictionary only if their values repeat
  bool chooses_level_ = false;     // of zstd, for those that get none
  bool has_bloom_filters_ = false;
  std::set<size_t> without_statistics_;
  int64_t empty_file_size_ = 0;
};

}  // namespace bergy
