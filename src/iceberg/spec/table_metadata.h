#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_list.h"
#include "iceberg/spec/layout.h"
#include "iceberg/spec/schema.h"

namespace bergy {

inline constexpr const char* kMainBranch = "main";

struct Snapshot {
  SnapshotId id = 0;
  std::optional<SnapshotId> parent_id;
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  std::string manifest_list;
  std::vector<std::string> manifests;  // early v1 snapshots have these, and no manifest list
  std::string operation;               // append, overwrite, delete or replace; v1 may have none
  Properties summary;
  std::optional<int32_t> schema_id;
  std::optional<int64_t> first_row_id;
  std::optional<int64_t> added_rows;
  Extras extras;

  // A number in the summary, such as "total-records".
  std::optional<int64_t> Metric(std::string_view name) const;
  bool operator==(const Snapshot&) const = default;
};

struct SnapshotRef {
  SnapshotId snapshot_id = 0;
  bool is_tag = false;
  std::optional<int32_t> min_snapshots_to_keep;
  std::optional<int64_t> max_snapshot_age_ms;
  std::optional<int64_t> max_ref_age_ms;
  Extras extras;

  bool operator==(const SnapshotRef&) const = default;
};

struct SnapshotLogEntry {
  int64_t timestamp_ms = 0;
  SnapshotId snapshot_id = 0;
  Extras extras;

  bool operator==(const SnapshotLogEntry&) const = default;
};

struct MetadataLogEntry {
  int64_t timestamp_ms = 0;
  std::string file;
  Extras extras;

  bool operator==(const MetadataLogEntry&) const = default;
};

// A file of table or partition statistics, about one snapshot.
struct StatisticsFile {
  SnapshotId snapshot_id = 0;
  std::string path;
  int64_t size = 0;
  Extras extras;

  bool operator==(const StatisticsFile&) const = default;
};

// One version of a table. The default value is the blank that a new table's updates start from.
struct TableMetadata {
  int format_version = 1;
  std::string uuid;
  std::string location;
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  int32_t last_column_id = 0;
  std::vector<Schema> schemas;
  int32_t current_schema_id = -1;
  std::vector<PartitionSpec> specs;
  int32_t default_spec_id = -1;
  int32_t last_partition_id = kFirstPartitionFieldId - 1;
  std::vector<SortOrder> sort_orders;
  int32_t default_sort_order_id = -1;
  Properties properties;
  SharedList<Snapshot> snapshots;
  std::map<std::string, SnapshotRef, std::less<>> refs;  // "main" is the current snapshot
  SharedList<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  int64_t next_row_id = 0;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  Extras extras;

  bool is_blank() const { return schemas.empty(); }

  // These throw kNotFound.
  const Schema& schema(int32_t id) const;
  const PartitionSpec& spec(int32_t id) const;
  const SortOrder& sort_order(int32_t id) const;
  const Snapshot& snapshot(SnapshotId id) const;

  const Schema& schema() const { return schema(current_schema_id); }
  const PartitionSpec& spec() const { return spec(default_spec_id); }
  const SortOrder& sort_order() const { return sort_order(default_sort_order_id); }

  // These return null if there is no such snapshot.
  const Snapshot* FindSnapshot(std::optional<SnapshotId> id) const;
  const Snapshot* Head(std::string_view ref = kMainBranch) const;

  bool operator==(const TableMetadata&) const = default;
};

std::optional<SnapshotId> IdOf(const Snapshot* snapshot);

// `snapshot`, which may be null, and its ancestors that have not expired, newest first.
std::vector<const Snapshot*> Ancestry(const TableMetadata& metadata, const Snapshot* snapshot);

// The snapshot that was current at that time, by the snapshot log, or null.
const Snapshot* SnapshotAsOf(const TableMetadata& metadata, int64_t timestamp_ms);

// The time for the next change of the current snapshot: now, unless that would not be after the
// last change, so that every state has a time at which it can be read.
int64_t NextSnapshotTime(const TableMetadata& metadata);

// Finds a column in the current schema or, if it was dropped, in the last one that had it.
FieldPath FindInAnySchema(const TableMetadata& metadata, FieldId id);

// The fields of a partition under `spec`.
std::vector<Field> PartitionFields(const TableMetadata& metadata, const PartitionSpec& spec);

// The fields of all the table's specs in one, by id, as `_partition` and metadata tables show them.
// Fields whose source column was dropped, or whose type is not supported, are left out.
std::vector<Field> UnifiedPartitionFields(const TableMetadata& metadata);

// `partition` as a struct of those fields.
Literal UnifiedPartition(const TableMetadata& metadata, const std::vector<Field>& unified,
                         const Partition& partition);

}  // namespace bergy
