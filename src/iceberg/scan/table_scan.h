#pragma once

#include <optional>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/planner.h"

namespace bergy {

// Columns by which a scan of given tasks tells its rows apart, and carries their lineage over.
// Their names are not ones that a table would have.
inline constexpr const char* kTaskColumn = "bergy task";  // ScanTask::number
inline constexpr const char* kPositionColumn = "bergy position";
inline constexpr const char* kRowIdColumn = "bergy row id";
inline constexpr const char* kLastUpdatedColumn = "bergy last updated";

// The id of kTaskColumn. No file has a negative one.
inline constexpr FieldId kTaskId{-2};

// The columns that show ScanTask::label, with the ids that the spec reserves.
inline constexpr FieldId kChangeTypeId{2147483543};
inline constexpr FieldId kChangeOrdinalId{2147483542};
inline constexpr FieldId kCommitSnapshotId{2147483541};
std::vector<Field> ChangeColumns();

// What a query reads of a table.
struct TableScan {
  Table table;
  std::optional<SnapshotId> snapshot_id;  // nothing for a table with no rows yet
  int32_t schema_id = 0;
  // If given, these are read in place of the snapshot's files.
  std::optional<std::vector<ScanTask>> tasks;
  bool is_changelog = false;  // so its metadata columns are just ChangeColumns

  const std::vector<Field>& columns() const { return table.metadata->schema(schema_id).fields; }

  // The table's, and with `tasks` the four above.
  std::vector<Field> MetadataColumns() const;
};

// The columns that a table has beyond those of its schema, such as `_file`.
std::vector<Field> MetadataColumns(const TableMetadata& metadata);

}  // namespace bergy
