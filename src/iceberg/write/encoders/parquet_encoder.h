#pragma once

#include <arrow/type_fwd.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <memory>
#include <string_view>
#include <vector>

#include "iceberg/write/encoders/group_encoder.h"
#include "iceberg/write/encoders/parquet_file.h"
#include "iceberg/write/encoders/parquet_seal.h"

namespace bergy {

// A group is a row group, and a piece is some of its columns as a Parquet file of their own.
class ParquetEncoder final : public GroupEncoder {
 public:
  ParquetEncoder(const Schema& schema, const Properties& properties, MetricsModes modes);

  size_t CountPieces(const Rows& rows) const override;
  EncodedPiece EncodePiece(const Rows& rows, size_t number, size_t count) const override;
  int64_t empty_file_size() const override { return empty_file_size_; }
  std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                     Partition partition) const override;

 private:
  std::shared_ptr<parquet::WriterProperties> SettingsFor(const Rows& rows, size_t first_leaf,
                                                         size_t end_leaf) const;
  int64_t BareFooterSize(const parquet::SchemaDescriptor& schema,
                         const std::shared_ptr<const arrow::KeyValueMetadata>& key_values) const;

  std::vector<size_t> first_leaves_{0};  // of each column, and then the end
  parquet::WriterProperties::Builder settings_;
  std::vector<size_t> undecided_;  // leaves that get a dictionary only if their values repeat
  bool chooses_level_ = false;     // of zstd, for those that get none
  bool has_bloom_filters_ = false;
  ParquetLayout layout_;
  int64_t empty_file_size_ = 0;
};

}  // namespace bergy
