#include "upkeep/inspect/inspect.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/io/secrets.h"
#include "iceberg/scan/planner.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/scan/time_travel.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy {
namespace {

// Columns times files. It bounds the memory that is used, and the size of a page.
constexpr int64_t kMostRanges = 1'000'000;
constexpr int64_t kGreatest = std::numeric_limits<int64_t>::max();

// Counts in metadata may be anything.
void Add(int64_t& total, int64_t amount) {
  total += std::clamp<int64_t>(amount, 0, kGreatest - total);
}

TableMetadata WithoutSecrets(TableMetadata metadata) {
  metadata.location = MaskUrls(metadata.location);
  metadata.properties = Redacted(std::move(metadata.properties));
  metadata.snapshots.Edit([](std::vector<Snapshot>& all) {
    for (Snapshot& snapshot : all) {
      snapshot.summary = Redacted(std::move(snapshot.summary));
      snapshot.manifest_list = MaskUrls(snapshot.manifest_list);
    }
  });
  return metadata;
}

std::vector<InspectedColumn> ListColumns(const Schema& schema) {
  std::vector<InspectedColumn> columns;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    if (IsRepeated(path)) return;
    columns.push_back({DottedName(path), *path.back(), CanHaveBounds(path)});
    columns.back().field.doc = MaskUrls(path.back()->doc);
  });
  return columns;
}

FieldId NamedColumn(const Schema& schema, const std::vector<InspectedColumn>& columns,
                    const std::string& name) {
  FieldPath path = FindPath(schema.fields, ColumnName{name});
  if (path.empty()) path = FindPath(schema.fields, Split(name, '.'));
  if (!path.empty() && CanHaveBounds(path)) return path.back()->id;
  std::vector<std::string> names;
  for (const InspectedColumn& column : columns) {
    if (column.can_have_bounds) names.push_back(column.name);
  }
  const std::string choices = names.empty() ? "" : "choose one of " + Join(names, ", ");
  if (!path.empty()) {
    throw Invalid(
        "column {} has no range to plot: files record no bounds for {}", name,
        IsRepeated(path) ? "what is in an array or a map" : SqlTypeName(path.back()->type))
        .WithHint(choices);
  }
  const std::string suggestion = Suggestion(name, names);
  throw NotFound("the table has no column {}", name)
      .WithHint(suggestion.empty() ? choices : suggestion);
}

// The places of the columns that can have bounds, with those that matter most first.
std::vector<size_t> RankColumns(const TableMetadata& metadata,
                                const std::vector<InspectedColumn>& columns,
                                const std::optional<std::string>& named) {
  std::vector<FieldId> first;
  if (named) first.push_back(NamedColumn(metadata.schema(), columns, *named));
  for (const SortField& field : metadata.sort_order().fields) first.push_back(field.source_id);
  for (const PartitionField& field : metadata.spec().fields) first.push_back(field.source_id);
  std::vector<size_t> ranked;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].can_have_bounds) ranked.push_back(i);
  }
  std::ranges::stable_sort(ranked, {},
                           [&](size_t i) { return std::ranges::find(first, columns[i].field.id); });
  return ranked;
}

InspectedFile Describe(const ManifestEntry& entry) {
  const ContentFile& file = entry.file;
  return {.content = file.content,
          .path = MaskUrls(file.path),
          .format = file.format,
          .rows = std::max<int64_t>(file.record_count, 0),
          .bytes = file.is_deletion_vector() ? file.content_size.value_or(0) : file.size,
          .sequence_number = entry.sequence_number.value_or(0)};
}

std::string PartitionName(const TableMetadata& metadata, const Partition& partition) {
  const PartitionSpec& spec = metadata.spec(partition.spec_id);
  const std::vector<Field> fields = PartitionFields(metadata, spec);
  std::vector<std::string> parts;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Transform& transform = spec.fields[i].transform;
    if (transform.kind == Transform::Kind::kVoid) continue;
    parts.push_back(fields[i].name + '=' + ToText(transform, partition.values[i], fields[i].type));
  }
  return Join(parts, "/");
}

void Tally(const InspectedFile& file, FileTotals& totals) {
  const bool is_data = file.content == FileContent::kData;
  ++(is_data ? totals.data_files : totals.delete_files);
  Add(is_data ? totals.data_bytes : totals.delete_bytes, file.bytes);
  if (is_data) Add(totals.rows, file.rows);
  if (file.content == FileContent::kEqualityDeletes) Add(totals.equality_deletes, file.rows);
  Add(totals.deleted_rows, file.deleted_rows);
  if (file.has_equality_deletes) ++totals.files_with_equality_deletes;
}

// Fills in an Inspection that has only its manifest list and its columns.
class Walk {
 public:
  Walk(const TableState& table, Host host, std::vector<size_t> plotted, Inspection& result)
      : table_(WithReadAhead(table, ManifestsOf(result))),
        host_(std::move(host)),
        plotted_(std::move(plotted)),
        result_(result),
        readings_(result.manifests.size()) {}

  void Run() {
    const DeleteIndex deletes = ReadDeletes();
    ReadData(deletes);
    Total();
    ParallelFor(host_.workers, plotted_.size(), [&](size_t column) { Plot(column); });
  }

 private:
  // What one manifest gave besides its files.
  struct Reading {
    std::vector<Partition> partitions;           // one for each file
    std::vector<std::vector<FileRange>> ranges;  // for each plotted column, those of the files
    std::set<const ManifestEntry*> shared_deletes;
    bool is_exact = true;
  };

  // In the order in which they are read.
  static std::vector<ManifestFile> ManifestsOf(const Inspection& result) {
    std::vector<ManifestFile> manifests;
    for (const InspectedManifest& each : result.manifests) manifests.push_back(each.manifest);
    std::ranges::stable_sort(manifests, std::greater(), &ManifestFile::content);
    return manifests;
  }

  void Read(size_t index, const std::vector<FieldId>& metrics,
            const std::function<void(ManifestEntry&, InspectedFile&)>& visit) {
    InspectedManifest& manifest = result_.manifests[index];
    ReadManifest(table_, manifest.manifest, metrics, [&](ManifestEntry& entry) {
      if (!entry.is_live()) return;
      readings_[index].partitions.push_back(entry.file.partition);
      visit(entry, manifest.files.emplace_back(Describe(entry)));
    });
  }

  bool IsData(size_t index) const {
    return result_.manifests[index].manifest.content == ManifestContent::kData;
  }

  // Of a partition's equality deletes, the newest applies to every file that any does.
  DeleteIndex ReadDeletes() {
    std::vector<ManifestEntry> entries;
    std::map<Partition, ManifestEntry> equalities;
    for (size_t i = 0; i < readings_.size(); ++i) {
      if (IsData(i)) continue;
      host_.Report("reading delete manifests", static_cast<int64_t>(i), std::ssize(readings_));
      Read(i, {kDeletedFileId}, [&](ManifestEntry& entry, InspectedFile&) {
        if (entry.file.content != FileContent::kEqualityDeletes)
          return entries.push_back(std::move(entry));
        ManifestEntry& newest = equalities[entry.file.partition];
        if (entry.sequence_number > newest.sequence_number) newest = std::move(entry);
      });
    }
    for (auto& [partition, entry] : equalities) entries.push_back(std::move(entry));
    return {*table_.metadata, std::move(entries)};
  }

  void ReadData(const DeleteIndex& deletes) {
    std::vector<FieldId> metrics;
    for (const size_t column : plotted_) metrics.push_back(result_.columns[column].field.id);
    std::ranges::sort(metrics);
    // In batches, since only this thread may report progress and notice an interruption.
    const size_t batch = 4 * host_.workers.count;
    for (size_t first = 0; first < readings_.size(); first += batch) {
      host_.Report("reading manifests", static_cast<int64_t>(first), std::ssize(readings_));
      ParallelFor(host_.workers, std::min(batch, readings_.size() - first), [&](size_t i) {
        if (IsData(first + i)) ReadData(first + i, metrics, deletes);
      });
    }
  }

  void ReadData(size_t index, const std::vector<FieldId>& metrics, const DeleteIndex& deletes) {
    Reading& reading = readings_[index];
    reading.ranges.resize(plotted_.size());
    Read(index, metrics, [&](ManifestEntry& entry, InspectedFile& file) {
      for (size_t i = 0; i < plotted_.size(); ++i) {
        reading.ranges[i].push_back(
            RangeOfFile(*table_.metadata, entry.file, result_.columns[plotted_[i]].field));
      }
      for (const SharedEntry& each : deletes.DeletesFor(entry)) {
        if (each->file.content == FileContent::kEqualityDeletes) {
          file.has_equality_deletes = true;
        } else if (!ReferencedDataFile(each->file)) {
          reading.shared_deletes.insert(each.get());
          reading.is_exact = false;
        } else {
          if (file.deleted_rows > 0) reading.is_exact = false;
          Add(file.deleted_rows, std::min(each->file.record_count, file.rows - file.deleted_rows));
        }
      }
    });
  }

  void Total() {
    std::map<Partition, size_t> places;
    std::set<const ManifestEntry*> shared_deletes;
    for (Reading& reading : readings_) {
      for (const Partition& partition : reading.partitions) places.try_emplace(partition);
      shared_deletes.merge(reading.shared_deletes);
      result_.deleted_rows_are_exact &= reading.is_exact;
    }
    for (auto& [partition, place] : places) {
      place = result_.partitions.size();
      result_.partitions.push_back({PartitionName(*table_.metadata, partition), partition.spec_id});
    }
    for (size_t i = 0; i < readings_.size(); ++i) {
      auto partition = readings_[i].partitions.begin();
      for (InspectedFile& file : result_.manifests[i].files) {
        file.partition = places.at(*partition++);
        Tally(file, result_.partitions[file.partition].totals);
        Tally(file, result_.totals);
      }
    }
    for (const ManifestEntry* entry : shared_deletes) {
      FileTotals& totals = result_.partitions[places.at(entry->file.partition)].totals;
      const int64_t rows = std::min(entry->file.record_count, totals.rows - totals.deleted_rows);
      Add(totals.deleted_rows, rows);
      Add(result_.totals.deleted_rows, rows);
    }
  }

  void Plot(size_t column) {
    std::vector<FileRange> files;
    files.reserve(result_.totals.data_files);
    for (Reading& reading : readings_) {
      if (!reading.ranges.empty())
        std::ranges::move(std::exchange(reading.ranges[column], {}), std::back_inserter(files));
    }
    result_.columns[plotted_[column]].ranges = PlaceRanges(std::move(files));
  }

  TableState table_;
  Host host_;
  std::vector<size_t> plotted_;
  Inspection& result_;
  std::vector<Reading> readings_;
};

}  // namespace

Inspection Inspect(const Host& host, const Table& table, const InspectOptions& options) {
  const TableScan scan = ChooseSnapshot(table, "", options.snapshot, std::nullopt);
  const TableState state = WithSchema(table, scan.schema_id);
  const TableMetadata& metadata = *state.metadata;
  Inspection result{.name = MaskUrls(table.catalog ? table.FullName() : table.name.name),
                    .metadata_file = MaskUrls(table.metadata_location),
                    .metadata = WithoutSecrets(metadata),
                    .snapshot_id = scan.snapshot_id,
                    .columns = ListColumns(metadata.schema())};
  std::vector<size_t> plotted = RankColumns(metadata, result.columns, options.column);
  if (!plotted.empty()) result.chosen_column = plotted[0];

  int64_t files = 0;
  for (ManifestFile& manifest : ReadManifestList(state, metadata.FindSnapshot(scan.snapshot_id))) {
    // A manifest of version 1 may have no counts, and an entry seldom takes less than this.
    constexpr int64_t kEntrySize = 50;
    if (manifest.content == ManifestContent::kData)
      Add(files, manifest.live_files().value_or(manifest.length / kEntrySize));
    result.manifests.push_back({std::move(manifest)});
  }
  const int64_t room = kMostRanges / std::clamp<int64_t>(files, 1, kMostRanges);
  plotted.resize(std::min(std::ssize(plotted), room));

  Walk(state, host, std::move(plotted), result).Run();
  host.Report("", 0);
  for (InspectedManifest& each : result.manifests)
    each.manifest.path = MaskUrls(each.manifest.path);
  return result;
}

// An older spec may use a column that has since been dropped.
std::string Spelled(const TableMetadata& metadata, FieldId source, const Transform& transform) {
  const FieldPath path = FindInAnySchema(metadata, source);
  const Schema schema{.fields = path.empty() ? std::vector<Field>{} : std::vector{PruneTo(path)}};
  return TermToString(schema, source, transform);
}

std::vector<const Snapshot*> NewestFirst(const TableMetadata& metadata) {
  std::vector<const Snapshot*> snapshots;
  for (const Snapshot& each : metadata.snapshots | std::views::reverse) snapshots.push_back(&each);
  std::ranges::stable_sort(snapshots, std::greater(), [](const Snapshot* snapshot) {
    return std::pair(snapshot->sequence_number, snapshot->timestamp_ms);
  });
  return snapshots;
}

std::vector<std::string> PartitionTerms(const TableMetadata& metadata, const PartitionSpec& spec) {
  std::vector<std::string> terms;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != Transform::Kind::kVoid)
      terms.push_back(Spelled(metadata, field.source_id, field.transform));
  }
  return terms;
}

std::vector<std::string> SortTerms(const TableMetadata& metadata) {
  std::vector<std::string> terms;
  for (const SortField& field : metadata.sort_order().fields) {
    std::string term = Spelled(metadata, field.source_id, field.transform);
    if (field.descending) term += " DESC";
    if (field.nulls_first == field.descending)
      term += field.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    terms.push_back(std::move(term));
  }
  return terms;
}

const char* KindOf(const InspectedFile& file) {
  if (file.content == FileContent::kData) return "data";
  if (file.content == FileContent::kEqualityDeletes) return "equality deletes";
  return file.format == kPuffin ? "deletion vector" : "position deletes";
}

}  // namespace bergy
