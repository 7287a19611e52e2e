#include "duck/write/write_query.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "duck/write/lent_rows.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/table_writer.h"

namespace bergy {
namespace {

using bound::Expr;
using Keys = std::vector<bound::SortKey>;

// The first of `columns` are the table's.
Keys SortKeys(const TableMetadata& table, const std::vector<bound::Column>& columns,
              bool by_partition, bool by_order, const Keys& more) {
  Keys keys;
  const auto add = [&](FieldId source, const Transform& transform, bool descending,
                       bool nulls_first) {
    if (transform.kind == Transform::Kind::kVoid) return;
    const std::vector<Field>& fields = table.schema().fields;
    const FieldPath path = FindPath(fields, source);
    if (path.empty() || transform.kind == Transform::Kind::kUnknown)
      throw Unsupported("cannot write by transform {} of field {}", ToString(transform), source);
    const Expr value = bound::MemberAt(bound::Ref(columns[path[0] - fields.data()]), path);
    keys.push_back({SortKeyOf(value, path.back()->type, transform), descending, nulls_first});
  };
  for (const PartitionField& field : table.spec().fields) {
    if (by_partition) add(field.source_id, field.transform, false, true);
  }
  for (const SortField& field : table.sort_order().fields) {
    if (by_order) add(field.source_id, field.transform, field.descending, field.nulls_first);
  }
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

// Otherwise Spark shuffles the rows by partition or by range, however they were divided before.
bool KeepsShares(const TableMetadata& table) {
  const auto mode = table.properties.find(std::string(property::kDistributionMode.name));
  if (mode != table.properties.end() && EqualsIgnoreCase(mode->second, "none")) return true;
  return table.spec().is_unpartitioned() && table.sort_order().fields.empty();
}

std::vector<ContentFile> WriteShares(Engine& engine, const TableMetadata& table, bound::Query dealt,
                                     int64_t shares, const WriteOptions& options,
                                     PendingFiles& files) {
  std::vector<Field> columns = table.schema().fields;
  columns.push_back({kPositionId, "share", {Type::Kind::kLong}, true});
  bound::Summary arrival = bound::SummaryOf("row_number", {}, {spark::Kind::kLong});
  arrival.over.emplace();
  dealt.rows = bound::MakeRelation(bound::Window{{arrival}}, {dealt.rows});
  const Expr place = bound::CallOf("-", {bound::Ref(arrival.result), bound::Long(1)});
  dealt.columns.push_back(
      bound::Compute(dealt.rows, bound::CallOf("%", {place, bound::Long(shares)})));
  Keys keys = SortKeys(table, dealt.columns, true, true, {{bound::Ref(arrival.result)}});
  keys.insert(keys.begin(), {bound::Ref(dealt.columns.back())});
  dealt.rows = bound::Sorted(dealt.rows, std::move(keys));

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

bound::Query Stored(const WriteSource& source, const std::vector<Field>& columns) {
  std::vector<Expr> stored(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    stored[i] = bound::Store(source.values[i], columns[i], source.by_name);
  return bound::Select(source.rows, stored);
}

}  // namespace

std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files) {
  const auto fewer = engine.FitThreadsToWrite();
  const bool is_sorted = !table.sort_order().fields.empty();
  const WriteOptions options{engine.workers(), engine.writer_memory(), is_sorted, is_sorted};
  TableWriter writer(table, files, options);
  const std::vector<Field>& columns = table.schema().fields;
  bound::Query query = Stored(source, columns);
  if (source.shares > 1 && KeepsShares(table))
    return WriteShares(engine, table, query, source.shares, options, files);
  if (is_sorted)
    query.rows = bound::Sorted(query.rows, SortKeys(table, query.columns, true, true, {}));
  const BatchConsumer write = [&](const auto& rows) { writer.Write(rows); };
  if (!PassLentRows(engine, query, columns, write)) engine.Export(query, columns, write);
  return writer.Finish();
}

std::vector<ContentFile> WriteCarried(Engine& engine, const TableMetadata& table,
                                      const CarriedFiles& carried,
                                      const std::optional<WriteSource>& added, PendingFiles& files,
                                      WriteOptions options) {
  options.sorted = !table.sort_order().fields.empty();
  options.grouped = true;
  const std::vector<Field>& columns = table.schema().fields;
  std::vector<ContentFile> written;
  if (added && (options.sorted || carried.tasks.empty()))
    written = WriteQuery(engine, table, *added, files);
  if (carried.tasks.empty()) return written;
  TableWriter writer(table, files, options);
  if (added && !options.sorted)
    engine.Export(Stored(*added, columns), columns, [&](auto& rows) { writer.WriteLater(rows); });
  engine.Carry(carried, columns, writer);
  std::ranges::move(writer.Finish(), std::back_inserter(written));
  return written;
}

std::vector<ContentFile> WriteMovedRows(Engine& engine, const TableMetadata& table,
                                        const MovedRows& rows, PendingFiles& files) {
  TableWriter writer(table, files, {engine.workers(), engine.writer_memory(), rows.sorted, true});
  std::vector<Field> columns = table.schema().fields;
  const bound::TableRows& from = rows.from;
  std::vector<Expr> values = bound::Refs(from.columns);
  if (values.size() < columns.size())
    values.insert(values.end(), {bound::Ref(from.Metadata(kRowIdColumn)),
                                 bound::Ref(from.Metadata(kLastUpdatedColumn))});
  values.push_back(bound::CallOf(
      "+", bound::Refs({from.Metadata(kTaskColumn), from.Metadata(kPositionColumn)})));
  columns.push_back({kPositionId, "origin", {Type::Kind::kLong}, true});
  bound::Query query = bound::Select(from.rows, values);
  Keys keys = SortKeys(table, query.columns, !rows.one_partition, rows.sorted, rows.keys);
  // The sort would shuffle each partition's rows, which compress better as they came.
  if (!keys.empty() && !rows.sorted && rows.keys.empty())
    keys.push_back({bound::Ref(query.columns.back())});
  query.rows = bound::Sorted(query.rows, std::move(keys));
  engine.Export(query, columns, [&](const auto& batch) {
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

Expr DefaultValue(const Field& column) {
  const Literal value = WriteDefault(column);
  if (value.is_null() && column.required)
    throw Invalid("column {} is NOT NULL, but is given no value", column.name)
        .As("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA");
  return bound::ConstantOf(value, column.type);
}

Expr SortKeyOf(const Expr& value, const Type& type, const Transform& transform) {
  // DuckDB sorts -0.0 as 0.0, and may then return the one for the other.
  if (transform.kind == Transform::Kind::kIdentity && !type.is_floating()) return value;
  if (!CanTransform(transform, type))
    throw Unsupported("transform {} of type {} is not supported", ToString(transform),
                      ToString(type));
  const Type result = ResultType(transform, type);
  return bound::NativeCall("bergy_sort_key", {value, bound::Text(ToString(transform))},
                           result.is_bytes() ? spark::DataType{spark::Kind::kBinary}
                           : result.kind == Type::Kind::kDecimal
                               ? spark::DecimalOf(kMostDigits, 0)
                               : spark::DataType{spark::Kind::kLong});
}

Expr AsText(const Expr& value) {
  if (value->type.kind == spark::Kind::kBinary) return bound::CallOf("hex", {value});
  return bound::Cast(value, {spark::Kind::kString});
}

std::string DescribeFiles(const std::vector<ContentFile>& files) {
  int64_t rows = 0;
  for (const ContentFile& file : files) rows += file.record_count;
  return Count(rows, "row") + " in " + Count(std::ssize(files), "file");
}

}  // namespace bergy
