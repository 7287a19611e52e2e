#pragma once

#include <memory>
#include <optional>

#include "ingest/dataframes/listing.h"
#include "ingest/files.h"

namespace bergy::ingest {

// The rows of listed files, as spark.read gives them.
class SparkSource {
 public:
  virtual ~SparkSource() = default;

  // The columns of `row`, the listing's keys, and the file's location. It runs while this lives.
  virtual bound::Query Query() = 0;

  spark::DataType row;  // the columns that are within the files
};

// All the arguments must outlive the source. Without `row`, it is inferred. There must be a file.
std::unique_ptr<SparkSource> OpenColumnar(const Listing& listing, const SparkOptions& options,
                                          const std::optional<spark::DataType>& row,
                                          const Context& context);
std::unique_ptr<SparkSource> OpenRecords(const Listing& listing, const SparkOptions& options,
                                         const std::optional<spark::DataType>& row,
                                         const Context& context);

}  // namespace bergy::ingest
