#pragma once

#include <functional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/relation.h"
#include "iceberg/spec/manifest.h"

// The metadata tables that have a row for each entry of some manifests.
namespace bergy {

// Rows that are made on demand, in parts that threads may read at once.
struct MetadataRows {
  using Visit = std::function<void(const Literal::List&)>;

  std::vector<Field> columns;
  size_t parts = 0;
  int64_t estimate = 0;  // of the count of rows
  // Each row has only the values of the `wanted` columns.
  std::function<void(size_t part, const std::vector<size_t>& wanted, const Visit& visit)> read;
};

// Of the live entries.
MetadataRows FilesTable(const TableState& table, std::vector<ManifestFile> manifests);

MetadataRows EntriesTable(const TableState& table, std::vector<ManifestFile> manifests);

// For the columns and values of any metadata table.
Field MetadataColumn(std::string name, Type type);
Field MetadataColumn(std::string name, Type::Kind kind);
Literal ListOrNull(Literal::List values);

}  // namespace bergy
