#include "iceberg/scan/metadata_tables.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <unordered_set>

#include "base/text.h"
#include "iceberg/scan/file_tables.h"
#include "iceberg/scan/history.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Row = Literal::List;
using Source = MetadataTable::Source;

Literal Time(int64_t milliseconds) {
  int64_t micros = 0;
  return __builtin_mul_overflow(milliseconds, 1000, &micros) ? Literal() : micros;
}

Relation Snapshots(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{MetadataColumn("committed_at", kTimestampTz),
                   MetadataColumn("snapshot_id", kLong), MetadataColumn("parent_id", kLong),
                   MetadataColumn("operation", kString), MetadataColumn("manifest_list", kString),
                   MetadataColumn("summary", MapType({kString}, {kString}))}};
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
  const SnapshotsById snapshots(metadata);
  std::set<SnapshotId> ancestors;
  for (const Snapshot* ancestor : Ancestry(metadata, metadata.Head()))
    ancestors.insert(ancestor->id);
  Relation result{{MetadataColumn("made_current_at", kTimestampTz),
                   MetadataColumn("snapshot_id", kLong), MetadataColumn("parent_id", kLong),
                   MetadataColumn("is_current_ancestor", kBoolean)}};
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    const Snapshot* snapshot = snapshots.Find(entry.snapshot_id);
    result.rows.push_back({Time(entry.timestamp_ms), entry.snapshot_id,
                           snapshot != nullptr ? snapshot->parent_id : std::nullopt,
                           Literal(ancestors.contains(entry.snapshot_id))});
  }
  return result;
}

Relation Refs(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{MetadataColumn("name", kString), MetadataColumn("type", kString),
                   MetadataColumn("snapshot_id", kLong),
                   MetadataColumn("max_reference_age_in_ms", kLong),
                   MetadataColumn("min_snapshots_to_keep", kInt),
                   MetadataColumn("max_snapshot_age_in_ms", kLong)}};
  for (const auto& [name, ref] : table.metadata->refs) {
    result.rows.push_back({name, ref.is_tag ? "TAG" : "BRANCH", ref.snapshot_id, ref.max_ref_age_ms,
                           ref.min_snapshots_to_keep, ref.max_snapshot_age_ms});
  }
  return result;
}

Relation MetadataLogEntries(const TableState& table, const Snapshot* /*snapshot*/) {
  Relation result{{MetadataColumn("timestamp", kTimestampTz), MetadataColumn("file", kString),
                   MetadataColumn("latest_snapshot_id", kLong),
                   MetadataColumn("latest_schema_id", kInt),
                   MetadataColumn("latest_sequence_number", kLong)}};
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

Row ManifestRow(const TableMetadata& metadata, const ManifestFile& manifest) {
  Row row = {static_cast<int32_t>(manifest.content), manifest.path, manifest.length,
             manifest.spec_id, manifest.added_snapshot_id};
  for (const ManifestContent content : {ManifestContent::kData, ManifestContent::kDeletes}) {
    for (const auto& count :
         {manifest.added_files, manifest.existing_files, manifest.deleted_files}) {
      row.emplace_back(content == manifest.content ? count : 0);
    }
  }
  row.push_back(Summaries(metadata, manifest));
  return row;
}

Relation Manifests(const TableState& table, const Snapshot* snapshot) {
  Relation result{{MetadataColumn("content", kInt), MetadataColumn("path", kString),
                   MetadataColumn("length", kLong), MetadataColumn("partition_spec_id", kInt),
                   MetadataColumn("added_snapshot_id", kLong)}};
  for (const char* content : {"data", "delete"}) {
    for (const char* status : {"added", "existing", "deleted"}) {
      result.columns.push_back(MetadataColumn(Join({status, content, "files_count"}, "_"), kInt));
    }
  }
  result.columns.push_back(MetadataColumn(
      "partition_summaries",
      ListType(StructType(
          {MetadataColumn("contains_null", kBoolean), MetadataColumn("contains_nan", kBoolean),
           MetadataColumn("lower_bound", kString), MetadataColumn("upper_bound", kString)}))));
  for (const ManifestFile& manifest : ReadManifestList(table, snapshot)) {
    result.rows.push_back(ManifestRow(*table.metadata, manifest));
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
  const SnapshotsById snapshots(metadata);
  const auto add = [&](const ManifestEntry& entry) {
    if (!entry.is_live()) return;
    const ContentFile& file = entry.file;
    PartitionTotals& totals = partitions[UnifiedPartition(metadata, unified, file.partition)];
    totals.records[static_cast<size_t>(file.content)] += file.record_count;
    ++totals.files[static_cast<size_t>(file.content)];
    if (file.content == FileContent::kData) totals.data_size += file.size;
    const Snapshot* added = snapshots.Find(entry.snapshot_id);
    if (totals.updated == nullptr ||
        (added != nullptr && added->timestamp_ms > totals.updated->timestamp_ms)) {
      totals.updated = added;
      totals.spec_id = file.partition.spec_id;
    }
  };
  ReadManifests(table, ReadManifestList(table, snapshot), std::vector<FieldId>(), add);

  Relation result{{MetadataColumn("partition", StructType(unified)),
                   MetadataColumn("spec_id", kInt), MetadataColumn("record_count", kLong),
                   MetadataColumn("file_count", kInt),
                   MetadataColumn("total_data_file_size_in_bytes", kLong),
                   MetadataColumn("position_delete_record_count", kLong),
                   MetadataColumn("position_delete_file_count", kInt),
                   MetadataColumn("equality_delete_record_count", kLong),
                   MetadataColumn("equality_delete_file_count", kInt),
                   MetadataColumn("last_updated_at", kTimestampTz),
                   MetadataColumn("last_updated_snapshot_id", kLong)}};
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

void VisitWanted(Row row, const std::vector<size_t>& wanted, const MetadataRows::Visit& visit) {
  Row values;
  values.reserve(wanted.size());
  for (const size_t column : wanted) values.push_back(std::move(row[column]));
  visit(values);
}

// One that is small enough to make at once.
template <auto Make>
MetadataRows Whole(const Source& source) {
  Relation made = Make(source.table, source.snapshot);
  MetadataRows whole{std::move(made.columns), 1, std::ssize(made.rows)};
  whole.read = [rows = std::move(made.rows)](size_t /*part*/, const auto& wanted,
                                             const auto& visit) {
    for (const Row& row : rows) VisitWanted(row, wanted, visit);
  };
  return whole;
}

std::vector<const Snapshot*> Pointers(auto&& snapshots) {
  std::vector<const Snapshot*> pointers;
  for (const Snapshot& snapshot : snapshots) pointers.push_back(&snapshot);
  return pointers;
}

MetadataRows AllManifests(const Source& source) {
  static constexpr size_t kSnapshotsInPart = 32;
  const size_t count = source.table.metadata->snapshots.size();
  MetadataRows all{Manifests(source.table, nullptr).columns,
                   (count + kSnapshotsInPart - 1) / kSnapshotsInPart, static_cast<int64_t>(count)};
  all.columns.insert(all.columns.end(), {MetadataColumn("reference_snapshot_id", kLong),
                                         MetadataColumn("key_metadata", kBinary)});
  all.read = [table = source.table](size_t part, const auto& wanted, const auto& visit) {
    const auto snapshots =
        Pointers(table.metadata->snapshots | std::views::drop(part * kSnapshotsInPart) |
                 std::views::take(kSnapshotsInPart));
    ReadManifestLists(table, snapshots, {}, [&](size_t i, const std::vector<ManifestFile>& list) {
      for (const ManifestFile& manifest : list) {
        Row row = ManifestRow(*table.metadata, manifest);
        row.insert(row.end(), {snapshots[i]->id, manifest.key_metadata});
        VisitWanted(std::move(row), wanted, visit);
      }
    });
  };
  return all;
}

std::vector<ManifestFile> CurrentManifests(const Source& source) {
  return ReadManifestList(source.table, source.snapshot);
}

// Those of every snapshot, each once.
std::vector<ManifestFile> ReachableManifests(const Source& source) {
  std::vector<ManifestFile> manifests;
  std::unordered_set<std::string> seen;
  ReadManifestLists(source.table, Pointers(source.table.metadata->snapshots), source.workers,
                    [&](size_t /*place*/, std::vector<ManifestFile>& list) {
                      for (ManifestFile& each : list) {
                        if (seen.insert(each.path).second) manifests.push_back(std::move(each));
                      }
                    });
  return manifests;
}

// The files in the manifests that `List` gives, less those of any `Unwanted` content.
template <auto List, ManifestContent... Unwanted>
MetadataRows Files(const Source& source) {
  std::vector<ManifestFile> manifests = List(source);
  (std::erase_if(manifests, [](const ManifestFile& each) { return each.content == Unwanted; }),
   ...);
  return FilesTable(source.table, std::move(manifests));
}

template <auto List>
MetadataRows Entries(const Source& source) {
  return EntriesTable(source.table, List(source));
}

constexpr auto kMetadataTables = std::to_array<MetadataTable>({
    {"snapshots", Whole<Snapshots>},
    {"history", Whole<History>},
    {"refs", Whole<Refs>},
    {"metadata_log_entries", Whole<MetadataLogEntries>},
    {"manifests", Whole<Manifests>, true},
    {"partitions", Whole<Partitions>, true},
    {"files", Files<CurrentManifests>, true},
    {"data_files", Files<CurrentManifests, ManifestContent::kDeletes>, true},
    {"delete_files", Files<CurrentManifests, ManifestContent::kData>, true},
    {"entries", Entries<CurrentManifests>, true},
    {"all_entries", Entries<ReachableManifests>},
    {"all_manifests", AllManifests},
    {"all_files", Files<ReachableManifests>},
    {"all_data_files", Files<ReachableManifests, ManifestContent::kDeletes>},
    {"all_delete_files", Files<ReachableManifests, ManifestContent::kData>},
    {"position_deletes", nullptr, true},
    {"changes", nullptr},
});

}  // namespace

const MetadataTable* FindMetadataTable(std::string_view name) {
  const auto* found = std::ranges::find(kMetadataTables, Lower(name), &MetadataTable::name);
  return found == kMetadataTables.end() ? nullptr : found;
}

}  // namespace bergy
