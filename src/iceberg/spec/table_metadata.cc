#include "iceberg/spec/table_metadata.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

template <typename Items, typename Id>
const auto& ById(const Items& items, Id id, std::string_view noun) {
  for (const auto& item : items | std::views::reverse) {
    if (item.id == id) return item;
  }
  throw NotFound("the table has no {} with id {}", noun, id);
}

}  // namespace

std::optional<int64_t> Snapshot::Metric(std::string_view name) const {
  const auto found = summary.find(name);
  return found == summary.end() ? std::nullopt : ParseInteger(found->second);
}

const Schema& TableMetadata::schema(int32_t id) const { return ById(schemas, id, "schema"); }

const PartitionSpec& TableMetadata::spec(int32_t id) const {
  return ById(specs, id, "partition spec");
}

const SortOrder& TableMetadata::sort_order(int32_t id) const {
  return ById(sort_orders, id, "sort order");
}

const Snapshot& TableMetadata::snapshot(SnapshotId id) const {
  return ById(snapshots, id, "snapshot");
}

const Snapshot* TableMetadata::FindSnapshot(std::optional<SnapshotId> id) const {
  for (const Snapshot& snapshot : snapshots | std::views::reverse) {
    if (snapshot.id == id) return &snapshot;
  }
  return nullptr;
}

const Snapshot* TableMetadata::Head(std::string_view ref) const {
  const auto found = refs.find(ref);
  return found == refs.end() ? nullptr : &snapshot(found->second.snapshot_id);
}

std::optional<SnapshotId> IdOf(const Snapshot* snapshot) {
  return snapshot == nullptr ? std::nullopt : std::optional(snapshot->id);
}

std::vector<const Snapshot*> Ancestry(const TableMetadata& metadata, const Snapshot* snapshot) {
  // Each snapshot is taken from the map as it is used, so a cycle of parents ends the walk.
  std::unordered_map<SnapshotId, const Snapshot*> unvisited;
  for (const Snapshot& other : metadata.snapshots) unvisited[other.id] = &other;
  std::vector<const Snapshot*> line;
  for (std::optional<SnapshotId> id = IdOf(snapshot); id; id = line.back()->parent_id) {
    const auto node = unvisited.extract(*id);
    if (node.empty()) break;
    line.push_back(node.mapped());
  }
  return line;
}

const Snapshot* SnapshotAsOf(const TableMetadata& metadata, int64_t timestamp_ms) {
  for (const SnapshotLogEntry& entry : metadata.snapshot_log | std::views::reverse) {
    if (entry.timestamp_ms <= timestamp_ms) return metadata.FindSnapshot(entry.snapshot_id);
  }
  return nullptr;
}

int64_t NextSnapshotTime(const TableMetadata& metadata) {
  const int64_t now = std::max(NowMillis(), metadata.last_updated_ms);
  if (metadata.snapshot_log.empty()) return now;
  return std::max(now, metadata.snapshot_log.back().timestamp_ms + 1);
}

FieldPath FindInAnySchema(const TableMetadata& metadata, FieldId id) {
  FieldPath path = FindPath(metadata.schema().fields, id);
  for (const Schema& schema : metadata.schemas | std::views::reverse) {
    if (!path.empty()) break;
    path = FindPath(schema.fields, id);
  }
  return path;
}

std::vector<Field> PartitionFields(const TableMetadata& metadata, const PartitionSpec& spec) {
  std::vector<Field> fields;
  fields.reserve(spec.fields.size());
  for (const PartitionField& field : spec.fields) {
    const FieldPath source = FindInAnySchema(metadata, field.source_id);
    const Type type = source.empty() ? Type{Type::Kind::kUnknown} : source.back()->type;
    fields.push_back({field.id, field.name, ResultType(field.transform, type)});
  }
  return fields;
}

std::vector<Field> UnifiedPartitionFields(const TableMetadata& metadata) {
  std::vector<const PartitionSpec*> specs;
  specs.reserve(metadata.specs.size());
  for (const PartitionSpec& spec : metadata.specs) specs.push_back(&spec);
  std::ranges::sort(specs, {}, &PartitionSpec::id);

  // The newest spec names a field, but one that voids it does not change its type.
  std::map<FieldId, Field> by_id;
  for (const PartitionSpec* spec : specs) {
    const std::vector<Field> typed = PartitionFields(metadata, *spec);
    for (size_t i = 0; i < typed.size(); ++i) {
      const PartitionField& field = spec->fields[i];
      if (typed[i].type.kind >= Type::Kind::kUnknown ||
          FindField(metadata.schema().fields, field.source_id) == nullptr) {
        continue;
      }
      Field& unified = by_id.try_emplace(field.id, typed[i]).first->second;
      unified.name = field.name;
      if (field.transform.kind != Transform::Kind::kVoid) unified.type = typed[i].type;
    }
  }
  std::vector<Field> fields;
  for (auto& [id, field] : by_id | std::views::reverse) {
    if (FindChild(fields, field.name) != nullptr) field.name += fmt::format("_{}", id);
    fields.insert(fields.begin(), std::move(field));
  }
  return fields;
}

Literal UnifiedPartition(const TableMetadata& metadata, const std::vector<Field>& unified,
                         const Partition& partition) {
  const std::vector<PartitionField>& fields = metadata.spec(partition.spec_id).fields;
  Literal::List values;
  for (const Field& field : unified) {
    const auto found = std::ranges::find(fields, field.id, &PartitionField::id);
    values.push_back(found != fields.end() ? partition.values[found - fields.begin()] : Literal());
  }
  return Literal(std::move(values));
}

}  // namespace bergy
