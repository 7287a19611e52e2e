#include "iceberg/scan/table_scan.h"

namespace bergy {

std::vector<Field> ChangeColumns() {
  using enum Type::Kind;
  return {{kChangeTypeId, "_change_type", {kString}, true},
          {kChangeOrdinalId, "_change_ordinal", {kInt}, true},
          {kCommitSnapshotId, "_commit_snapshot_id", {kLong}, true}};
}

std::vector<Field> TableScan::MetadataColumns() const {
  if (is_changelog) return ChangeColumns();
  std::vector<Field> all = bergy::MetadataColumns(*table.metadata);
  if (!tasks) return all;
  const Type number{Type::Kind::kLong};
  all.insert(all.end(), {{kTaskId, kTaskColumn, number},
                         {kPositionId, kPositionColumn, number},
                         {kRowIdId, kRowIdColumn, number},
                         {kLastUpdatedId, kLastUpdatedColumn, number}});
  return all;
}

std::vector<Field> MetadataColumns(const TableMetadata& metadata) {
  using enum Type::Kind;
  std::vector<Field> columns = {
      {kSpecIdId, "_spec_id", {kInt}},
      {kPartitionId, "_partition", StructType(UnifiedPartitionFields(metadata))},
      {kFileId, "_file", {kString}},
      {kPositionId, "_pos", {kLong}}};
  if (metadata.format_version >= 3) {
    columns.push_back({kRowIdId, "_row_id", {kLong}});
    columns.push_back({kLastUpdatedId, "_last_updated_sequence_number", {kLong}});
  }
  return columns;
}

}  // namespace bergy
