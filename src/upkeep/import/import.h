#pragma once

#include <cstdint>
#include <string>

#include "duck/engine.h"
#include "upkeep/host.h"

// Makes Parquet files part of a table where they lie. Each import is one commit, with the name
// mapping that it needs. Whatever happens, the files are only read.
namespace bergy {

struct AddFilesRequest {
  std::string source;           // a folder, or one file
  Properties partition_filter;  // values by partition column, as text
  bool check_rows = true;       // reads every row, and not only the footers
};

struct Imported {
  int64_t files = 0;
  int64_t partitions = 0;
};

Imported AddFiles(const Host& host, Engine& engine, const Table& table,
                  const AddFilesRequest& request);

struct NewTableRequest {
  std::string source;
  std::string location;  // empty for the catalog's choice
  Properties properties;
  bool ignore_missing_files = false;  // those that go between the listing and the reading
  bool owns_files = false;            // so its location may overlap the source
  bool check_rows = true;
};

// Creates `table`, with the columns of the source's files and the partitioning of its folders.
Imported CreateFromFiles(const Host& host, Engine& engine, Table table,
                         const NewTableRequest& request);

}  // namespace bergy
