#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace bergy {

// Makes up the locations of new data and delete files, by the table's DataFolder and
// `write.object-storage.*` properties. Folder names only help people: long values are cut short,
// and two partitions may share a folder.
class FileNames {
 public:
  // `metadata` must outlive this.
  explicit FileNames(const TableMetadata& metadata);

  // `ending` is such as ".parquet". With no partition, the file is in no partition's folder.
  std::string Next(const Partition* partition, std::string_view ending);

 private:
  const TableMetadata& metadata_;
  std::string root_;
  bool hashed_;
  bool partitioned_;
  std::string uuid_;
  int64_t count_ = 0;
};

}  // namespace bergy
