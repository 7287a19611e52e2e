#pragma once

#include <string_view>

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/relation.h"

namespace bergy {

// A view of a table's metadata as rows, with the columns that Spark gives it.
struct MetadataTable {
  std::string_view name;
  // `snapshot` may be null. Null for those that need an engine: changes and position_deletes.
  Relation (*read)(const TableState& table, const Snapshot* snapshot);
  bool depends_on_snapshot = false;
};

// In any letter case. Null if Iceberg has no such table.
const MetadataTable* FindMetadataTable(std::string_view name);

}  // namespace bergy
