#include "duck/write_query.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/table_writer.h"

namespace bergy {
namespace {

using bound::Expr;
using Keys = std::vector<bound::SortKey>;

// Sorting by partition first lets the writer keep one file open, however many partitions there are.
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
  const size_t partition_keys = keys.size();
  for (const SortField& field : table.sort_order().fields) {
    if (by_order) add(field.source_id, field.transform, field.descending, field.nulls_first);
  }
  keys.insert(keys.end(), more.begin(), more.end());
  // The sort would shuffle each partition's rows, which compress better as they came.
  if (partition_keys > 0 && keys.size() == partition_keys)
    keys.push_back({bound::Make(bound::Native{"bergy_arrival", true}, {}, {spark::Kind::kLong})});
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

}  // namespace

std::vector<ContentFile> WriteQuery(Engine& engine, const TableMetadata& table,
                                    const WriteSource& source, PendingFiles& files) {
  const WriteOptions options{engine.workers(), engine.writer_memory(),
                             !table.sort_order().fields.empty()};
  TableWriter writer(table, files, options);
  const std::vector<Field>& columns = table.schema().fields;
  std::vector<Expr> stored(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    stored[i] = bound::Store(source.values[i], columns[i], source.by_name);
  bound::Query query = bound::Select(source.rows, stored);
  if (source.shares > 1 && KeepsShares(table))
    return WriteShares(engine, table, query, source.shares, options, files);
  query.rows = bound::Sorted(query.rows, SortKeys(table, query.columns, true, true, {}));
  engine.Export(query, columns, [&](const auto& rows) { writer.Write(rows); });
  return writer.Finish();
}

std::vector<ContentFile> WriteMovedRows(Engine& engine, const TableMetadata& table,
                                        const MovedRows& rows, PendingFiles& files) {
  TableWriter writer(table, files, {engine.workers(), engine.writer_memory(), rows.sorted});
  std::vector<Field> columns = table.schema().fields;
  const bound::TableRows& from = rows.from;
  std::vector<Expr> values = bound::Refs(from.columns);
  if (values.size() < columns.size())
    values.insert(values.end(), {bound::Ref(from.Metadata(kRowIdColumn)),
                                 bound::Ref(from.Metadata(kLastUpdatedColumn))});
  if (rows.trace) {
    values.push_back(bound::CallOf(
        "+", bound::Refs({from.Metadata(kTaskColumn), from.Metadata(kPositionColumn)})));
    columns.push_back({kPositionId, "origin", {Type::Kind::kLong}, true});
  }
  bound::Query query = bound::Select(from.rows, values);
  query.rows = bound::Sorted(
      query.rows, SortKeys(table, query.columns, !rows.one_partition, rows.sorted, rows.keys));
  engine.Export(query, columns, [&](const auto& batch) {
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
