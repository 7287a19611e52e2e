#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "iceberg/spec/table_metadata.h"

// The only way that table metadata changes: the REST catalog spec's updates, applied if its
// requirements hold.
namespace bergy {

// As the id in a Set update: whatever the last Add of that kind added, or found already there.
inline constexpr int32_t kLastAdded = -1;

// clang-format off
namespace update {
struct AssignUuid { std::string uuid; };
struct UpgradeFormatVersion { int version; };
struct AddSchema { Schema schema; };
struct SetCurrentSchema { int32_t id = kLastAdded; };
struct AddSpec { PartitionSpec spec; };
struct SetDefaultSpec { int32_t id = kLastAdded; };
struct AddSortOrder { SortOrder order; };
struct SetDefaultSortOrder { int32_t id = kLastAdded; };
struct AddSnapshot { Snapshot snapshot; };
struct SetRef { std::string name; SnapshotRef ref; };
struct RemoveRef { std::string name; };
struct SetLocation { std::string location; };
struct SetProperties { Properties values; };
struct RemoveProperties { std::vector<std::string> keys; };
struct RemoveSnapshots { std::vector<SnapshotId> ids; };  // with their statistics
struct RemoveSpecs { std::vector<int32_t> ids; };
struct RemoveSchemas { std::vector<int32_t> ids; };
struct SetStatistics { StatisticsFile file; };
struct RemoveStatistics { SnapshotId snapshot_id; };
struct SetPartitionStatistics { StatisticsFile file; };
struct RemovePartitionStatistics { SnapshotId snapshot_id; };
}  // namespace update

namespace require {
struct Absent {};
struct Uuid { std::string uuid; };
struct RefAt { std::string name; std::optional<SnapshotId> snapshot_id; };
struct LastColumnId { int32_t id; };
struct CurrentSchema { int32_t id; };
struct LastPartitionId { int32_t id; };
struct DefaultSpec { int32_t id; };
struct DefaultSortOrder { int32_t id; };
}  // namespace require
// clang-format on

using Update =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::AddSchema,
                 update::SetCurrentSchema, update::AddSpec, update::SetDefaultSpec,
                 update::AddSortOrder, update::SetDefaultSortOrder, update::AddSnapshot,
                 update::SetRef, update::RemoveRef, update::SetLocation, update::SetProperties,
                 update::RemoveProperties, update::RemoveSnapshots, update::RemoveSpecs,
                 update::RemoveSchemas, update::SetStatistics, update::RemoveStatistics,
                 update::SetPartitionStatistics, update::RemovePartitionStatistics>;
using Updates = std::vector<Update>;

using Requirement =
    std::variant<require::Absent, require::Uuid, require::RefAt, require::LastColumnId,
                 require::CurrentSchema, require::LastPartitionId, require::DefaultSpec,
                 require::DefaultSortOrder>;

// What must still be true of the table for `updates`, which were planned on `base`, to be right.
std::vector<Requirement> RequirementsFor(const TableMetadata& base, const Updates& updates);

// Throws kStale unless all of them hold.
void Check(const std::vector<Requirement>& requirements, const TableMetadata& metadata);

// Throws kStale for a snapshot that was numbered from an older state, or for the removal of one
// that a ref points at, and kInvalid if the result would not be a valid table. It leaves the
// metadata log to the catalog.
TableMetadata Apply(TableMetadata metadata, const Updates& updates);

// Points a branch at a snapshot, keeping its retention settings.
update::SetRef MoveBranch(const TableMetadata& metadata, const std::string& branch, SnapshotId id);

}  // namespace bergy
