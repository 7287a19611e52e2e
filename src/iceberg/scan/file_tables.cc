#include "iceberg/scan/file_tables.h"

#include <algorithm>

#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Row = Literal::List;

// A part has at least this many entries, unless it is the last.
constexpr int64_t kPartSize = 2048;

struct Column {
  Field field;
  std::function<Literal(const ManifestEntry&)> value;
  bool shows_metrics = false;
};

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
    if (field.type.is_nested() || field.type.kind == kUnknown || field.type.kind == kVariant)
      return;
    leaves.push_back({field.id, DottedName(path), field.type});
  });
  std::ranges::sort(leaves, {}, &Field::name);
  return leaves;
}

Type ReadableMetricsType(std::vector<Field> leaves) {
  for (Field& leaf : leaves) {
    leaf.type = StructType(
        {MetadataColumn("column_size", kLong), MetadataColumn("value_count", kLong),
         MetadataColumn("null_value_count", kLong), MetadataColumn("nan_value_count", kLong),
         MetadataColumn("lower_bound", leaf.type), MetadataColumn("upper_bound", leaf.type)});
  }
  return StructType(std::move(leaves));
}

Literal ReadableMetrics(const ContentFile& file, const std::vector<Field>& leaves) {
  const ColumnMetrics none;
  Row columns;
  for (const Field& leaf : leaves) {
    const ColumnMetrics* found = file.FindMetrics(leaf.id);
    const ColumnMetrics& metrics = found != nullptr ? *found : none;
    const auto value = [&](const std::optional<std::string>& bound) {
      return bound ? FromBytes(*bound, leaf.type) : Literal();
    };
    columns.emplace_back(Row{metrics.size, metrics.values, metrics.nulls, metrics.nans,
                             value(metrics.lower), value(metrics.upper)});
  }
  return Literal(std::move(columns));
}

template <auto Member>
Column OfFile(const char* name, Type::Kind kind) {
  return {MetadataColumn(name, kind),
          [](const ManifestEntry& entry) -> Literal { return entry.file.*Member; }};
}

template <auto Metric>
Column OfMetric(const char* name, Type::Kind kind) {
  return {MetadataColumn(name, MapType({kInt}, {kind})),
          [](const ManifestEntry& entry) { return MetricMap(entry.file, Metric); }, true};
}

Column Computed(const char* name, Type type, Literal (*value)(const ManifestEntry&)) {
  return {MetadataColumn(name, std::move(type)), value};
}

std::vector<Column> FileColumns(const TableState& table) {
  using Entry = const ManifestEntry&;
  std::vector<Column> columns = {
      Computed("content", {kInt},
               [](Entry entry) -> Literal { return static_cast<int32_t>(entry.file.content); }),
      OfFile<&ContentFile::path>("file_path", kString),
      OfFile<&ContentFile::format>("file_format", kString),
      Computed("spec_id", {kInt},
               [](Entry entry) -> Literal { return entry.file.partition.spec_id; })};
  if (const std::vector<Field> unified = UnifiedPartitionFields(*table.metadata);
      !unified.empty()) {
    const auto partition = [metadata = table.metadata, unified](Entry entry) {
      return UnifiedPartition(*metadata, unified, entry.file.partition);
    };
    columns.push_back(Column{MetadataColumn("partition", StructType(unified)), partition});
  }
  const auto offsets = [](Entry entry) {
    return ListOrNull({entry.file.split_offsets.begin(), entry.file.split_offsets.end()});
  };
  const auto equality_ids = [](Entry entry) {
    Row ids;
    for (const FieldId id : entry.file.equality_ids) ids.emplace_back(Number(id));
    return ListOrNull(std::move(ids));
  };
  columns.insert(columns.end(),
                 {OfFile<&ContentFile::record_count>("record_count", kLong),
                  OfFile<&ContentFile::size>("file_size_in_bytes", kLong),
                  OfMetric<&ColumnMetrics::size>("column_sizes", kLong),
                  OfMetric<&ColumnMetrics::values>("value_counts", kLong),
                  OfMetric<&ColumnMetrics::nulls>("null_value_counts", kLong),
                  OfMetric<&ColumnMetrics::nans>("nan_value_counts", kLong),
                  OfMetric<&ColumnMetrics::lower>("lower_bounds", kBinary),
                  OfMetric<&ColumnMetrics::upper>("upper_bounds", kBinary),
                  OfFile<&ContentFile::key_metadata>("key_metadata", kBinary),
                  Computed("split_offsets", ListType({kLong}), offsets),
                  Computed("equality_ids", ListType({kInt}), equality_ids),
                  OfFile<&ContentFile::sort_order_id>("sort_order_id", kInt),
                  OfFile<&ContentFile::first_row_id>("first_row_id", kLong),
                  OfFile<&ContentFile::referenced_data_file>("referenced_data_file", kString),
                  OfFile<&ContentFile::content_offset>("content_offset", kLong),
                  OfFile<&ContentFile::content_size>("content_size_in_bytes", kLong)});
  return columns;
}

Column AsStruct(const char* name, const std::vector<Column>& members) {
  std::vector<Field> fields(members.size());
  std::ranges::transform(members, fields.begin(), &Column::field);
  const auto value = [members](const ManifestEntry& entry) {
    Row row;
    row.reserve(members.size());
    for (const Column& member : members) row.push_back(member.value(entry));
    return Literal(std::move(row));
  };
  return {MetadataColumn(name, StructType(std::move(fields))), value, true};
}

// A row for each entry, with `columns` and then the readable metrics.
MetadataRows RowsOf(const TableState& table, std::vector<ManifestFile> manifests,
                    std::vector<Column> columns, bool only_live) {
  const std::vector<Field> leaves = Leaves(table.metadata->schema());
  columns.push_back(Column{
      MetadataColumn("readable_metrics", ReadableMetricsType(leaves)),
      [leaves](const ManifestEntry& entry) { return ReadableMetrics(entry.file, leaves); }, true});
  MetadataRows rows;
  for (const Column& column : columns) rows.columns.push_back(column.field);
  std::vector<size_t> starts;  // of each part among the manifests, and then their end
  for (int64_t i = 0, next_part = 0; i < std::ssize(manifests); ++i) {
    if (rows.estimate >= next_part) {
      starts.push_back(i);
      next_part = rows.estimate + kPartSize;
    }
    rows.estimate += manifests[i].live_files().value_or(kPartSize);
  }
  rows.parts = starts.size();
  starts.push_back(manifests.size());
  rows.read = [table, manifests = std::move(manifests), columns = std::move(columns), starts,
               only_live](size_t part, const std::vector<size_t>& wanted,
                          const MetadataRows::Visit& visit) {
    const bool shows_metrics =
        std::ranges::any_of(wanted, [&](size_t column) { return columns[column].shows_metrics; });
    Row row(wanted.size());
    ReadManifests(table, {manifests.data() + starts[part], manifests.data() + starts[part + 1]},
                  shows_metrics ? MetricsSelection() : std::vector<FieldId>(),
                  [&](const ManifestEntry& entry) {
                    if (only_live && !entry.is_live()) return;
                    for (size_t i = 0; i < row.size(); ++i)
                      row[i] = columns[wanted[i]].value(entry);
                    visit(row);
                  });
  };
  return rows;
}

}  // namespace

MetadataRows FilesTable(const TableState& table, std::vector<ManifestFile> manifests) {
  return RowsOf(table, std::move(manifests), FileColumns(table), /*only_live=*/true);
}

MetadataRows EntriesTable(const TableState& table, std::vector<ManifestFile> manifests) {
  using Entry = const ManifestEntry&;
  std::vector<Column> columns = {
      Computed("status", {kInt},
               [](Entry entry) -> Literal { return static_cast<int32_t>(entry.status); }),
      Computed("snapshot_id", {kLong}, [](Entry entry) -> Literal { return entry.snapshot_id; }),
      Computed("sequence_number", {kLong},
               [](Entry entry) -> Literal { return entry.sequence_number; }),
      Computed("file_sequence_number", {kLong},
               [](Entry entry) -> Literal { return entry.file_sequence_number; }),
      AsStruct("data_file", FileColumns(table))};
  return RowsOf(table, std::move(manifests), std::move(columns), /*only_live=*/false);
}

Field MetadataColumn(std::string name, Type type) { return {{}, std::move(name), std::move(type)}; }
Field MetadataColumn(std::string name, Type::Kind kind) {
  return MetadataColumn(std::move(name), Type{kind});
}

Literal ListOrNull(Row values) { return values.empty() ? Literal() : Literal(std::move(values)); }

}  // namespace bergy
