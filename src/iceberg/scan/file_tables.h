#pragma once

#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/relation.h"
#include "iceberg/spec/manifest.h"

// The metadata tables that have a row for each entry of some manifests.
namespace bergy {

// Of the live entries.
Relation FilesTable(const TableState& table, const std::vector<ManifestFile>& manifests);

Relation EntriesTable(const TableState& table, const std::vector<ManifestFile>& manifests);

// For the columns and values of any metadata table.
Field MetadataColumn(std::string name, Type type);
Field MetadataColumn(std::string name, Type::Kind kind);
Literal ListOrNull(Literal::List values);

}  // namespace bergy
