#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/io/file_io.h"
#include "ingest/dataframes/spark_options.h"
#include "upkeep/host.h"

namespace bergy::ingest {

struct ListedFile {
  std::string location;
  Literal::List values;  // one for each key
};

// The files that spark.read finds, and the columns that the names of their folders give.
struct Listing {
  spark::DataType keys{spark::Kind::kStruct};
  std::vector<ListedFile> files;  // the largest first, which is the order of Spark's rows
  bool has_empty_files = false;   // which are left out
};

// A key that `schema` has takes its name and its type from there.
Listing ListAsSpark(const std::vector<std::string>& paths, const SparkOptions& options,
                    const std::optional<spark::DataType>& schema, FileIO& io, const Host& host);

// The place of a struct's field, whatever its letter case.
std::optional<size_t> PlaceIn(const spark::DataType& row, const std::string& name);

}  // namespace bergy::ingest
