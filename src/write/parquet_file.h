#pragma once

#include <parquet/metadata.h>

#include <memory>
#include <string>
#include <vector>

#include "format/manifest.h"
#include "io/pending_files.h"
#include "write/group_encoder.h"

namespace bergy {

// A Parquet file that is put together from row groups that were encoded apart.
class ParquetFile {
 public:
  // `encoder`, which the groups come from, must outlive the file.
  ParquetFile(const GroupEncoder& encoder, PendingFiles& files, const std::string& location,
              Partition partition);

  void Append(EncodedGroup group);

  // About the size that the file would have if it were closed now.
  int64_t size() const { return expected_size_; }
  const Partition& partition() const { return entry_.partition; }

  // Describes it as a data file with no sort order.
  ContentFile Close();

 private:
  void Put(std::string_view bytes);

  const GroupEncoder& encoder_;
  std::unique_ptr<OutputFile> output_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  parquet::IndexLocations bloom_filters_;
  std::vector<LeafSummary> summaries_;
  ContentFile entry_;
  int64_t expected_size_;
};

}  // namespace bergy
