#pragma once

#include <arrow/record_batch.h>

#include <algorithm>

#include "iceberg/catalog/sql/sql_catalog.h"
#include "iceberg/commit/commit.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/write/table_writer.h"
#include "support.h"

// Builds tables through the library.
namespace bergy {

inline std::shared_ptr<Catalog> CatalogIn(const std::string& warehouse,
                                          std::shared_ptr<FileIO> io = LocalFileIO()) {
  return OpenSqlCatalog("local", warehouse + "/catalog.db", "file://" + warehouse + "/local",
                        std::move(io));
}

inline Table Alter(const Table& table, const UpdatePlanner& plan) {
  return CommitTo(table, {plan});
}

inline Table Submit(const Table& table, Change change, PendingFiles* files = nullptr) {
  return CommitTo(table, {nullptr, std::move(change), files});
}

inline Table CreateTable(const std::shared_ptr<Catalog>& catalog, const TableName& name,
                         TableDefinition definition) {
  definition.location = DefaultLocation(*catalog, name);
  return Alter(LoadTable(catalog, name),
               [&](const TableMetadata& base) { return DefineTable(base, definition); });
}

inline Table SetProperties(const Table& table, const Properties& values) {
  return Alter(table, [&](const TableMetadata& base) { return SetTableProperties(base, values); });
}

inline Table Append(const Table& table, std::vector<ContentFile> files) {
  return Submit(table, {.added = std::move(files)});
}

inline std::vector<ContentFile> WriteRows(const TableMetadata& metadata, PendingFiles& files,
                                          const std::vector<Row>& rows) {
  TableWriter writer(metadata, files, {});
  writer.Write(MakeBatch(metadata.schema().fields, rows));
  return writer.Finish();
}

// The entry of a data file that need not exist.
inline ContentFile DataFile(std::string path, int64_t rows, Partition partition = {}) {
  return {.path = std::move(path),
          .partition = std::move(partition),
          .record_count = rows,
          .size = 100 * rows};
}

}  // namespace bergy
