#include "scan/metadata_tables.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "scan/snapshot_files.h"
#include "util/text.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Row = Literal::List;

Field Column(std::string name, Type type) { return {{}, std::move(name), std::move(type)}; }
Field Column(std::string name, Type::Kind kind) { return Column(std::move(name), Type{kind}); }

Literal Time(int64_t milliseconds) {
  int64_t micros = 0;
  return __builtin_mul_overflow(milliseconds, 1000, &micros) ? Literal() : micros;
}

Literal ListOrNull(Row values) { return values.empty() ? Literal() : Literal(std::move(values)); }

Relation Snapshots(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{Column("committed_at", kTimestampTz), Column("snapshot_id", kLong),
                   Column("parent_id", kLong), Column("operation", kString),
                   Column("manifest_list", kString),
                   Column("summary", MapType({kString}, {kString}))}};
  const auto text = [](const std::string& value) { return value.empty() ? Literal() : value; };
  for (const Snapshot& snapshot : table.metadata->snapshots) {
    Row summary;
    for (const auto& [key, value] : snapshot.summary) summary.insert(summary.end(), {key, value});
    result.rows.push_back({Time(snapshot.timestamp_ms), snapshot.id, snapshot.parent_id,
                           text(snapshot.operation), text(snapshot.manifest_list),
                           ListOrNull(std::move(summary))});
  }
  return result;
}

Relation History(const TableState& table, const Snapshot* /*snapshot*/) {
  const TableMetadata& metadata = *table.metadata;
  std::set<SnapshotId> ancestors;
  for (const Snapshot* ancestor : Ancestry(metadata, metadata.Head()))
    ancestors.insert(ancestor->id);
  Relation result{{Column("made_current_at", kTimestampTz), Column("snapshot_id", kLong),
                   Column("parent_id", kLong), Column("is_current_ancestor", kBoolean)}};
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    const Snapshot* snapshot = metadata.FindSnapshot(entry.snapshot_id);
    result.rows.push_back({Time(entry.timestamp_ms), entry.snapshot_id,
                           snapshot != nullptr ? snapshot->parent_id : std::nullopt,
                           Literal(ancestors.contains(entry.snapshot_id))});
  }
  return result;
}

Relation Refs(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{Column("name", kString), Column("type", kString), Column("snapshot_id", kLong),
                   Column("max_reference_age_in_ms", kLong), Column("min_snapshots_to_keep", kInt),
                   Column("max_snapshot_age_in_ms", kLong)}};
  for (const auto& [name, ref] : table.metadata->refs) {
    result.rows.push_back({name, ref.is_tag ? "TAG" : "BRANCH", ref.snapshot_id, ref.max_ref_age_ms,
                           ref.min_snapshots_to_keep, ref.max_snapshot_age_ms});
  }
  return result;
}

Relation MetadataLogEntries(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{Column("timestamp", kTimestampTz), Column("file", kString),
                   Column("latest_snapshot_id", kLong), Column("latest_schema_id", kInt),
                   Column("latest_sequence_number", kLong)}};
  std::vector<MetadataLogEntry> log = table.metadata->metadata_log;
  log.push_back({table.metadata->last_updated_ms, table.metadata_location});
  for (const MetadataLogEntry& entry : log) {
    Row& row = result.rows.emplace_back(Row{Time(entry.timestamp_ms), entry.file});
    if (const Snapshot* latest = SnapshotAsOf(*table.metadata, entry.timestamp_ms)) {
      row.insert(row.end(), {latest->id, latest->schema_id, latest->sequence_number});
    }
    row.resize(result.columns.size());
  }
  return result;
}

Literal Summaries(const TableMetadata& metadata, const ManifestFile& manifest) {
  if (!manifest.partitions) return {};
  const PartitionSpec& spec = metadata.spec(manifest.spec_id);
  const std::vector<Field> fields = PartitionFields(metadata, spec);
  Row summaries;
  for (size_t i = 0; i < std::min(fields.size(), manifest.partitions->size()); ++i) {
    const PartitionSummary& summary = (*manifest.partitions)[i];
    const auto text = [&](const std::optional<std::string>& bound) {
      const Literal value = bound ? FromBytes(*bound, fields[i].type) : Literal();
      return ToText(spec.fields[i].transform, value, fields[i].type);
    };
    summaries.emplace_back(Row{Literal(summary.contains_null), summary.contains_nan,
                               text(summary.lower), text(summary.upper)});
  }
  return Literal(std::move(summaries));
}

Relation Manifests(const TableState& table, const Snapshot* snapshot) {
  Relation result{{Column("content", kInt), Column("path", kString), Column("length", kLong),
                   Column("partition_spec_id", kInt), Column("added_snapshot_id", kLong)}};
  for (const char* content : {"data", "delete"}) {
    for (const char* status : {"added", "existing", "deleted"}) {
      result.columns.push_back(Column(Join({status, content, "files_count"}, "_"), kInt));
    }
  }
  result.columns.push_back(Column(
      "partition_summaries",
      ListType(StructType({Column("contains_null", kBoolean), Column("contains_nan", kBoolean),
                           Column("lower_bound", kString), Column("upper_bound", kString)}))));
  for (const ManifestFile& manifest : ReadManifestList(table, snapshot)) {
    Row row = {static_cast<int32_t>(manifest.content), manifest.path, manifest.length,
               manifest.spec_id, manifest.added_snapshot_id};
    for (const ManifestContent content : {ManifestContent::kData, ManifestContent::kDeletes}) {
      for (const auto& count :
           {manifest.added_files, manifest.existing_files, manifest.deleted_files}) {
        row.emplace_back(content == manifest.content ? count : 0);
      }
    }
    row.push_back(Summaries(*table.metadata, manifest));
    result.rows.push_back(std::move(row));
  }
  return result;
}

struct PartitionTotals {
  int32_t spec_id = 0;
  std::array<int64_t, 3> records{};  // by FileContent
  std::array<int64_t, 3> files{};
  int64_t data_size = 0;
  const Snapshot* updated = nullptr;
};

Relation Partitions(const TableState& table, const Snapshot* snapshot) {
  const TableMetadata& metadata = *table.metadata;
  const std::vector<Field> unified = UnifiedPartitionFields(metadata);
  std::map<Literal, PartitionTotals> partitions;
  for (const ManifestEntry& entry : ReadLiveEntries(table, snapshot)) {
    const ContentFile& file = entry.file;
    PartitionTotals& totals = partitions[UnifiedPartition(metadata, unified, file.partition)];
    totals.records[static_cast<size_t>(file.content)] += file.record_count;
    ++totals.files[static_cast<size_t>(file.content)];
    if (file.content == FileContent::kData) totals.data_size += file.size;
    const Snapshot* added = metadata.FindSnapshot(entry.snapshot_id);
    if (totals.updated == nullptr ||
        (added != nullptr && added->timestamp_ms > totals.updated->timestamp_ms)) {
      totals.updated = added;
      totals.spec_id = file.partition.spec_id;
    }
  }

  Relation result{
      {Column("partition", StructType(unified)), Column("spec_id", kInt),
       Column("record_count", kLong), Column("file_count", kInt),
       Column("total_data_file_size_in_bytes", kLong),
       Column("position_delete_record_count", kLong), Column("position_delete_file_count", kInt),
       Column("equality_delete_record_count", kLong), Column("equality_delete_file_count", kInt),
       Column("last_updated_at", kTimestampTz), Column("last_updated_snapshot_id", kLong)}};
  const int hidden = unified.empty() ? 2 : 0;
  result.columns.erase(result.columns.begin(), result.columns.begin() + hidden);
  for (const auto& [partition, totals] : partitions) {
    const Row row = {partition,
                     totals.spec_id,
                     totals.records[0],
                     totals.files[0],
                     totals.data_size,
                     totals.records[1],
                     totals.files[1],
                     totals.records[2],
                     totals.files[2],
                     totals.updated != nullptr ? Time(totals.updated->timestamp_ms) : Literal(),
                     IdOf(totals.updated)};
    result.rows.emplace_back(row.begin() + hidden, row.end());
  }
  return result;
}

template <typename Value>
Literal MetricMap(const ContentFile& file, std::optional<Value> ColumnMetrics::* metric) {
  Row pairs;
  for (const ColumnMetrics& column : file.metrics) {
    if (column.*metric) pairs.insert(pairs.end(), {Number(column.id), column.*metric});
  }
  return ListOrNull(std::move(pairs));
}

// The primitive fields at any depth, under their dotted names, in order of those.
std::vector<Field> Leaves(const Schema& schema) {
  std::vector<Field> leaves;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    if (field.type.is_nested() || field.type.needs_v3()) return;
    leaves.push_back({field.id, DottedName(path), field.type});
  });
  std::ranges::sort(leaves, {}, &Field::name);
  return leaves;
}

Type ReadableMetricsType(std::vector<Field> leaves) {
  for (Field& leaf : leaves) {
    leaf.type = StructType({Column("column_size", kLong), Column("value_count", kLong),
                            Column("null_value_count", kLong), Column("nan_value_count", kLong),
                            Column("lower_bound", leaf.type), Column("upper_bound", leaf.type)});
  }
  return StructType(std::move(leaves));
}

Literal ReadableMetrics(const ContentFile& file, const std::vector<Field>& leaves) {
  Row columns;
  for (const Field& leaf : leaves) {
    const ColumnMetrics* found = file.FindMetrics(leaf.id);
    const ColumnMetrics metrics = found != nullptr ? *found : ColumnMetrics{};
    const auto value = [&](const std::optional<std::string>& bound) {
      return bound ? FromBytes(*bound, leaf.type) : Literal();
    };
    columns.emplace_back(Row{metrics.size, metrics.values, metrics.nulls, metrics.nans,
                             value(metrics.lower), value(metrics.upper)});
  }
  return Literal(std::move(columns));
}

template <bool WithData, bool WithDeletes>
Relation Files(const TableState& table, const Snapshot* snapshot) {
  const std::vector<Field> unified = UnifiedPartitionFields(*table.metadata);
  const std::vector<Field> leaves = Leaves(table.metadata->schema());
  const Type counts = MapType({kInt}, {kLong});
  const Type bounds = MapType({kInt}, {kBinary});
  Relation result{{Column("content", kInt),
                   Column("file_path", kString),
                   Column("file_format", kString),
                   Column("spec_id", kInt),
                   Column("partition", StructType(unified)),
                   Column("record_count", kLong),
                   Column("file_size_in_bytes", kLong),
                   Column("column_sizes", counts),
                   Column("value_counts", counts),
                   Column("null_value_counts", counts),
                   Column("nan_value_counts", counts),
                   Column("lower_bounds", bounds),
                   Column("upper_bounds", bounds),
                   Column("key_metadata", kBinary),
                   Column("split_offsets", ListType({kLong})),
                   Column("equality_ids", ListType({kInt})),
                   Column("sort_order_id", kInt),
                   Column("first_row_id", kLong),
                   Column("referenced_data_file", kString),
                   Column("content_offset", kLong),
                   Column("content_size_in_bytes", kLong),
                   Column("readable_metrics", ReadableMetricsType(leaves))}};
  constexpr int kPartitionColumn = 4;
  if (unified.empty()) result.columns.erase(result.columns.begin() + kPartitionColumn);

  for (const ManifestEntry& entry : ReadLiveEntries(table, snapshot)) {
    const ContentFile& file = entry.file;
    if (!(file.content == FileContent::kData ? WithData : WithDeletes)) continue;
    Row equality_ids;
    for (const FieldId id : file.equality_ids) equality_ids.emplace_back(Number(id));
    Row row = {static_cast<int32_t>(file.content),
               file.path,
               file.format,
               file.partition.spec_id,
               UnifiedPartition(*table.metadata, unified, file.partition),
               file.record_count,
               file.size,
               MetricMap(file, &ColumnMetrics::size),
               MetricMap(file, &ColumnMetrics::values),
               MetricMap(file, &ColumnMetrics::nulls),
               MetricMap(file, &ColumnMetrics::nans),
               MetricMap(file, &ColumnMetrics::lower),
               MetricMap(file, &ColumnMetrics::upper),
               file.key_metadata,
               ListOrNull({file.split_offsets.begin(), file.split_offsets.end()}),
               ListOrNull(std::move(equality_ids)),
               file.sort_order_id,
               file.first_row_id,
               file.referenced_data_file,
               file.content_offset,
               file.content_size,
               ReadableMetrics(file, leaves)};
    if (unified.empty()) row.erase(row.begin() + kPartitionColumn);
    result.rows.push_back(std::move(row));
  }
  return result;
}

constexpr auto kMetadataTables = std::to_array<MetadataTable>({
    {"snapshots", Snapshots},
    {"history", History},
    {"refs", Refs},
    {"metadata_log_entries", MetadataLogEntries},
    {"manifests", Manifests, true},
    {"partitions", Partitions, true},
    {"files", Files<true, true>, true},
    {"data_files", Files<true, false>, true},
    {"delete_files", Files<false, true>, true},
    {"entries", nullptr},
    {"position_deletes", nullptr},
    {"changes", nullptr},
    {"all_entries", nullptr},
    {"all_manifests", nullptr},
    {"all_files", nullptr},
    {"all_data_files", nullptr},
    {"all_delete_files", nullptr},
});

}  // namespace

const MetadataTable* FindMetadataTable(std::string_view name) {
  const auto* found = std::ranges::find(kMetadataTables, Lower(name), &MetadataTable::name);
  return found == kMetadataTables.end() ? nullptr : found;
}

}  // namespace bergy
