#include "duck/arrow/arrow_export.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "duck/arrow/column_builder.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

// DuckDB makes a column of some other type out of one that can only be NULL.
bool HasType(const LogicalType& actual, const Type& wanted) {
  if (wanted.kind == Kind::kUnknown || actual == ToDuck(wanted)) return true;
  return wanted.is_nested() && actual.id() == ToDuck(wanted).id() &&
         std::ranges::equal(ChildTypes(actual), wanted.fields, HasType, {}, &Field::type);
}

}  // namespace

std::shared_ptr<arrow::RecordBatch> ToArrow(duckdb::DataChunk& rows,
                                            const std::vector<Field>& fields,
                                            const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayDataVector columns;
  Room room;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type.kind == Kind::kUnknown) continue;
    if (!HasType(rows.data.at(i).GetType(), fields[i].type)) {
      throw Invalid("cannot write a {} to column {}", SparkTypeName(rows.data[i].GetType()),
                    fields[i].name);
    }
    ColumnBuilder column({&fields[i]}, schema->fields()[columns.size()]->type(), room);
    column.Append(rows.data[i], rows.size());
    columns.push_back(column.Finish());
  }
  return arrow::RecordBatch::Make(schema, static_cast<int64_t>(rows.size()), std::move(columns));
}

}  // namespace bergy
