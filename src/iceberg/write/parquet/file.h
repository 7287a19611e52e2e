#pragma once

#include <parquet/metadata.h>

#include <memory>
#include <string>

#include "iceberg/write/encoders/group_encoder.h"
#include "iceberg/write/parquet/layout.h"

namespace bergy {

// A Parquet file that is put together from column chunks.
class ParquetFile final : public GroupFile {
 public:
  ParquetFile(const GroupEncoder& encoder, const ParquetLayout& layout, PendingFiles& files,
              const std::string& location, Partition partition);

  // Of a file with no row groups.
  static int64_t EmptySize(const ParquetLayout& layout);

 private:
  // Bytes that belong to chunks but follow them: Bloom filters, or one half of the page index.
  struct Indexes {
    std::string bytes;
    parquet::IndexLocations places;  // in those

    void Add(parquet::ColumnChunkId chunk, std::string_view index);
  };

  void PutGroup(const Rows& rows, const EncodedGroup& group) override;
  void PutChunk(const ParquetChunk& chunk, parquet::ColumnChunkMetaDataBuilder& described);
  void PutIndexes(parquet::IndexKind kind, Indexes& indexes);
  void PutEnd() override;

  const ParquetLayout& layout_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  Indexes page_bounds_;
  Indexes page_places_;
  std::string seal_entries_;
};

}  // namespace bergy
