#pragma once

#include <string_view>

#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/file_tables.h"

namespace bergy {

// A view of a table's metadata as rows, with the columns that Spark gives it.
struct MetadataTable {
  struct Source {
    const TableState& table;
    const Snapshot* snapshot = nullptr;  // may be null
    Workers workers;
  };

  std::string_view name;
  // Null for those that need an engine: changes and position_deletes.
  MetadataRows (*read)(const Source& source);
  bool depends_on_snapshot = false;
};

// In any letter case. Null if Iceberg has no such table.
const MetadataTable* FindMetadataTable(std::string_view name);

}  // namespace bergy
