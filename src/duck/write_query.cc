#include "duck/write_query.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "duck/print/sql_text.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/table_writer.h"

namespace bergy {
namespace {

namespace out = engine_sql;

void AddSortKey(const TableMetadata& table, FieldId source, const Transform& transform,
                const std::string& direction, std::vector<std::string>& keys) {
  if (transform.kind == Transform::Kind::kVoid) return;
  const FieldPath path = FindPath(table.schema().fields, source);
  if (path.empty() || transform.kind == Transform::Kind::kUnknown) {
    throw Unsupported("cannot write by transform {} of field {}", ToString(transform), source);
  }
  const std::string value = FieldValue(StoredColumn(path[0]->id), path);
  keys.push_back(out::SortKey(value, path.back()->type, transform) + direction);
}

// Sorting by partition first lets the writer keep one file open, however many partitions there are.
std::vector<std::string> SortKeys(const TableMetadata& table, bool by_partition, bool by_order,
                                  const std::vector<std::string>& more) {
  std::vector<std::string> keys;
  for (const PartitionField& field : table.spec().fields) {
    if (by_partition) AddSortKey(table, field.source_id, field.transform, "", keys);
  }
  const size_t partition_keys = keys.size();
  for (const SortField& field : table.sort_order().fields) {
    const std::string direction = fmt::format(" {} NULLS {}", field.descending ? "DESC" : "ASC",
                                              field.nulls_first ? "FIRST" : "LAST");
    if (by_order) AddSortKey(table, field.source_id, field.transform, direction, keys);
  }
  keys.insert(keys.end(), more.begin(), more.end());
  // The sort would shuffle each partition's rows, which compress better as they came.
  if (partition_keys > 0 && keys.size() == partition_keys) keys.emplace_back("bergy_arrival()");
  return keys;
}

std::string Ordered(const std::string& query, const std::vector<std::string>& keys) {
  return keys.empty() ? query
                      : fmt::format("SELECT * FROM ({}) ORDER BY {}", query, Join(keys, ", "));
}

// Otherwise Spark shuffles the rows by partition or by range, however they were divided before.
bool KeepsShares(const TableMetadata& table) {
  const auto mode = table.properties.find(std::string(property::kDistributionMode.name));
  if (mode != table.properties.end() && EqualsIgnoreCase(mode->second, "none")) return true;
  return table.spec().is_unpartitioned() && table.sort_order().fields.empty();
}

std::vector<ContentFile> WriteShares(Engine& engine, const TableMetadata& table,
                                     const std::string& query, int64_t shares,
                                     const WriteOptions& options, PendingFiles& files) {
  std::vector<Field> columns = table.schema().fields;
  columns.push_back({kPositionId, "share", {Type::Kind::kLong}, true});
  std::vector<std::string> keys = SortKeys(table, true, true, {"arrival"});
  keys.insert(keys.begin(), "share");
  const std::string dealt = fmt::format(
      "SELECT * EXCLUDE (arrival), arrival % {} AS share FROM (SELECT *, row_number() OVER () - 1 "
      "AS arrival FROM ({})) ORDER BY {}",
      shares, query, Join(keys, ", "));

  std::vector<ContentFile> written;
  std::optional<TableWriter> writer;
  const auto finish = [&] {
    if (writer) std::ranges::move(writer->Finish(), std::back_inserter(written));
  };
  int64_t open_share = -1;
  engine.Export(dealt, columns, [&](const auto& batch) {
    const int last = batch->num_columns() - 1;
    const int64_t* numbers = batch->column_data(last)->template GetValues<int64_t>(1);
    const auto rows = CheckArrow(batch->RemoveColumn(last));
    for (int64_t start = 0, end = 0; start < rows->num_rows(); start = end) {
      end = std::upper_bound(numbers + start, numbers + rows->num_rows(), numbers[start]) - numbers;
      if (std::exchange(open_share, numbers[start]) != numbers[start]) {
        finish();
        writer.emplace(table, files, options);
      }
      writer->Write(rows->Slice(start, end - start));
    }
  });
  finish();
  return written;
}

}  // namespace

std::string SourceColumn(size_t position) { return fmt::format("source_{}", position); }

std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files) {
  const WriteOptions options{engine.workers(), engine.writer_memory(),
                             !table.sort_order().fields.empty()};
  TableWriter writer(table, files, options);
  const std::vector<Field>& columns = table.schema().fields;
  std::vector<std::string> stored(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    stored[i] = out::Store(source.values[i], columns[i], source.by_name) + " AS " +
                StoredColumn(columns[i].id);
  }
  std::vector<std::string> aliases(source.columns);
  for (size_t i = 0; i < source.columns; ++i) aliases[i] = SourceColumn(i);
  const std::string query = fmt::format("SELECT {} FROM ({}) AS source({})", Join(stored, ", "),
                                        source.query, Join(aliases, ", "));
  if (source.shares > 1 && KeepsShares(table))
    return WriteShares(engine, table, query, source.shares, options, files);
  engine.Export(Ordered(query, SortKeys(table, true, true, {})), columns,
                [&](const auto& rows) { writer.Write(rows); });
  return writer.Finish();
}

std::string StoredColumn(FieldId id) { return fmt::format("stored_{}", id); }

std::vector<ContentFile> WriteMovedRows(Engine& engine, const TableMetadata& table,
                                        const MovedRows& rows, PendingFiles& files) {
  TableWriter writer(table, files, {engine.workers(), engine.writer_memory(), rows.sorted});
  std::vector<Field> columns = table.schema().fields;
  std::vector<std::string> values;
  for (const Field& column : columns) {
    const std::string name = column.id == kRowIdId         ? kRowIdColumn
                             : column.id == kLastUpdatedId ? kLastUpdatedColumn
                                                           : column.name;
    values.push_back(out::Name(name) + " AS " + StoredColumn(column.id));
  }
  if (rows.trace) {
    values.push_back(rows.origin + " AS origin");
    columns.push_back({kPositionId, "origin", {Type::Kind::kLong}, true});
  }
  const std::vector<std::string> keys =
      SortKeys(table, !rows.one_partition, rows.sorted, rows.keys);
  const std::string query = fmt::format("SELECT {} FROM {}", Join(values, ", "), rows.from);
  engine.Export(Ordered(query, keys), columns, [&](const auto& batch) {
    if (!rows.trace) return writer.Write(batch);
    const int last = batch->num_columns() - 1;
    const auto origins = std::static_pointer_cast<arrow::Int64Array>(batch->column(last));
    rows.trace({origins->raw_values(), static_cast<size_t>(origins->length())});
    writer.Write(CheckArrow(batch->RemoveColumn(last)));
  });
  return writer.Finish();
}

TableMetadata WithLineage(TableMetadata table) {
  if (table.format_version < 3) return table;
  std::vector<Field>& fields =
      std::ranges::find(table.schemas, table.current_schema_id, &Schema::id)->fields;
  for (const Field& column : MetadataColumns(table)) {
    if (column.id == kRowIdId || column.id == kLastUpdatedId) fields.push_back(column);
  }
  return table;
}

std::string DefaultValue(const Field& column) {
  const Literal value = WriteDefault(column);
  if (value.is_null() && column.required)
    throw Invalid("column {} is NOT NULL, but is given no value", column.name);
  return out::Constant(value, column.type);
}

std::string FieldValue(std::string column, const FieldPath& path) {
  for (size_t i = 1; i < path.size(); ++i) {
    column = fmt::format("struct_extract({}, {})", column, out::String(path[i]->name));
  }
  return column;
}

std::string DescribeFiles(const std::vector<ContentFile>& files) {
  int64_t rows = 0;
  for (const ContentFile& file : files) rows += file.record_count;
  return Count(rows, "row") + " in " + Count(std::ssize(files), "file");
}

}  // namespace bergy
