#pragma once

#include <parquet/metadata.h>

#include <memory>
#include <string>

#include "iceberg/write/encoders/parquet_encoder.h"

namespace bergy {

// A Parquet file that is put together from row groups that were encoded apart.
class ParquetFile final : public GroupFile {
 public:
  ParquetFile(const ParquetEncoder& encoder, PendingFiles& files, const std::string& location,
              Partition partition);

 private:
  void PutGroup(const Rows& rows, const EncodedGroup& group) override;
  void PutEnd() override;

  const ParquetEncoder& encoder_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  parquet::IndexLocations bloom_filters_;
  std::string seal_entries_;
};

}  // namespace bergy
