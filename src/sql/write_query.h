#pragma once

#include <string>
#include <vector>

#include "engine/engine.h"
#include "format/manifest.h"
#include "io/pending_files.h"

namespace bergy::sql {

// What SourceColumn(i) stands for in WriteQuery's values: the query's column at that position.
std::string SourceColumn(size_t position);

struct WriteSource {
  std::string query;  // in the engine's SQL
  size_t columns = 0;
  std::vector<std::string> values;  // an expression for each column of the table
  bool by_name = false;             // how the fields of structs are matched
};

// Writes a query's rows as data files of the table, partitioned and sorted as it asks.
std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files);

// The value of a column that a write leaves out. Throws kInvalid if it must be given one.
std::string DefaultValue(const Field& column);

// The last field of `path`, given the value of its first.
std::string FieldValue(std::string column, const FieldPath& path);

// Such as "3 rows in 2 files".
std::string DescribeFiles(const std::vector<ContentFile>& files);

}  // namespace bergy::sql
