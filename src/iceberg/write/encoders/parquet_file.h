#pragma once

#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <memory>
#include <set>
#include <string>

#include "iceberg/write/encoders/group_encoder.h"

namespace bergy {

// Longer least and greatest values are left out of Parquet's statistics, which repeat them for
// every page. The manifest's bounds do not come from there.
inline constexpr size_t kLongestStatistic = 512;

// What a file's footer is built from.
struct ParquetLayout {
  std::shared_ptr<parquet::SchemaDescriptor> schema;
  std::shared_ptr<parquet::WriterProperties> properties;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values;
  std::set<size_t> without_statistics;  // leaves whose statistics are made from their summaries
};

// A Parquet file that is put together from row groups that were encoded apart.
class ParquetFile final : public GroupFile {
 public:
  ParquetFile(const GroupEncoder& encoder, const ParquetLayout& layout, PendingFiles& files,
              const std::string& location, Partition partition);

 private:
  // One half of the page index, which follows all the row groups.
  struct Indexes {
    std::string bytes;
    parquet::IndexLocations places;  // in those

    void Add(parquet::ColumnChunkId chunk, std::string_view index);
  };

  void PutIndexes(parquet::IndexKind kind, Indexes& indexes);
  void PutGroup(const Rows& rows, const EncodedGroup& group) override;
  void PutEnd() override;

  const ParquetLayout& layout_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  parquet::IndexLocations bloom_filters_;
  Indexes page_bounds_;
  Indexes page_places_;
  std::string seal_entries_;
};

}  // namespace bergy
