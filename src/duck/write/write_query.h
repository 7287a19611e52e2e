#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "duck/engine.h"
#include "duck/write/carried_files.h"
#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/write/size_plan.h"

namespace bergy {

struct WriteSource {
  bound::Rel rows;
  std::vector<bound::Expr> values;  // for each column of the table
  bool by_name = false;             // how the fields of structs are matched
  // Rows are dealt in turn into this many sets of files, if the table asks for no distribution.
  int64_t shares = 1;
};

// Writes a query's rows as data files of the table, partitioned and sorted as it asks.
std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files);

// Rows that are in the types of the table's columns already, on their way to other files.
struct MovedRows {
  bound::TableRows from;  // a scan of given tasks
  bool sorted = false;    // by the table's order
  // Sorts by these within each partition instead.
  std::vector<bound::SortKey> keys;
  bool one_partition = false;  // so they need no sorting to bring each together
  // It is called with each row's task number plus its position, in the new files' order.
  std::function<void(std::span<const int64_t>)> trace;
};

// As WriteQuery, for a `table` that may be WithLineage.
std::vector<ContentFile> WriteMovedRows(Engine& engine, const TableMetadata& table,
                                        const MovedRows& rows, PendingFiles& files);

// Writes the rows of `carried`, and those of `added` if it is given, for a `table` that may be
// WithLineage. If that has an order, the carried files must be sorted by it.
std::vector<ContentFile> WriteCarried(Engine& engine, const TableMetadata& table,
                                      const CarriedFiles& carried,
                                      const std::optional<WriteSource>& added, PendingFiles& files,
                                      WriteOptions options);

// The table as data files that carry rows over are written: in version 3, with two more columns.
TableMetadata WithLineage(TableMetadata table);

// The value of a column that a write leaves out. Throws kInvalid if it must be given one.
bound::Expr DefaultValue(const Field& column);

// A value that orders, and groups, as the spec does the transform of `value`.
bound::Expr SortKeyOf(const bound::Expr& value, const Type& type, const Transform& transform);

// A value as a message shows it.
bound::Expr AsText(const bound::Expr& value);

// Such as "3 rows in 2 files".
std::string DescribeFiles(const std::vector<ContentFile>& files);

}  // namespace bergy
