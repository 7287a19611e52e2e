#include "iceberg/scan/file_tables.h"

#include <algorithm>

#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Row = Literal::List;

// It is left out for a table that has no partition fields.
constexpr int kPartitionColumn = 4;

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

std::vector<Field> FileColumns(const std::vector<Field>& unified) {
  const Type counts = MapType({kInt}, {kLong});
  const Type bounds = MapType({kInt}, {kBinary});
  std::vector<Field> columns = {MetadataColumn("content", kInt),
                                MetadataColumn("file_path", kString),
                                MetadataColumn("file_format", kString),
                                MetadataColumn("spec_id", kInt),
                                MetadataColumn("partition", StructType(unified)),
                                MetadataColumn("record_count", kLong),
                                MetadataColumn("file_size_in_bytes", kLong),
                                MetadataColumn("column_sizes", counts),
                                MetadataColumn("value_counts", counts),
                                MetadataColumn("null_value_counts", counts),
                                MetadataColumn("nan_value_counts", counts),
                                MetadataColumn("lower_bounds", bounds),
                                MetadataColumn("upper_bounds", bounds),
                                MetadataColumn("key_metadata", kBinary),
                                MetadataColumn("split_offsets", ListType({kLong})),
                                MetadataColumn("equality_ids", ListType({kInt})),
                                MetadataColumn("sort_order_id", kInt),
                                MetadataColumn("first_row_id", kLong),
                                MetadataColumn("referenced_data_file", kString),
                                MetadataColumn("content_offset", kLong),
                                MetadataColumn("content_size_in_bytes", kLong)};
  if (unified.empty()) columns.erase(columns.begin() + kPartitionColumn);
  return columns;
}

Row FileValues(const TableState& table, const std::vector<Field>& unified,
               const ContentFile& file) {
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
             file.content_size};
  if (unified.empty()) row.erase(row.begin() + kPartitionColumn);
  return row;
}

}  // namespace

Relation FilesTable(const TableState& table, const std::vector<ManifestFile>& manifests) {
  const std::vector<Field> unified = UnifiedPartitionFields(*table.metadata);
  const std::vector<Field> leaves = Leaves(table.metadata->schema());
  Relation result{FileColumns(unified)};
  result.columns.push_back(MetadataColumn("readable_metrics", ReadableMetricsType(leaves)));
  ReadManifests(table, manifests, std::nullopt, [&](const ManifestEntry& entry) {
    if (!entry.is_live()) return;
    result.rows.push_back(FileValues(table, unified, entry.file));
    result.rows.back().push_back(ReadableMetrics(entry.file, leaves));
  });
  return result;
}

Relation EntriesTable(const TableState& table, const std::vector<ManifestFile>& manifests) {
  const std::vector<Field> unified = UnifiedPartitionFields(*table.metadata);
  const std::vector<Field> leaves = Leaves(table.metadata->schema());
  Relation result{{MetadataColumn("status", kInt), MetadataColumn("snapshot_id", kLong),
                   MetadataColumn("sequence_number", kLong),
                   MetadataColumn("file_sequence_number", kLong),
                   MetadataColumn("data_file", StructType(FileColumns(unified))),
                   MetadataColumn("readable_metrics", ReadableMetricsType(leaves))}};
  ReadManifests(table, manifests, std::nullopt, [&](const ManifestEntry& entry) {
    result.rows.push_back({static_cast<int32_t>(entry.status), entry.snapshot_id,
                           entry.sequence_number, entry.file_sequence_number,
                           Literal(FileValues(table, unified, entry.file)),
                           ReadableMetrics(entry.file, leaves)});
  });
  return result;
}

Field MetadataColumn(std::string name, Type type) { return {{}, std::move(name), std::move(type)}; }
Field MetadataColumn(std::string name, Type::Kind kind) {
  return MetadataColumn(std::move(name), Type{kind});
}

Literal ListOrNull(Row values) { return values.empty() ? Literal() : Literal(std::move(values)); }

}  // namespace bergy
