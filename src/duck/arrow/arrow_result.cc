#include "duck/arrow/arrow_result.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <duckdb/planner/expression_binder.hpp>
#include <utility>

#include "duck/spark_values.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

// The field as a file has it, but with no ids, and with its variants marked.
std::shared_ptr<arrow::Field> ForHost(const arrow::Field& stored, const Type& type) {
  arrow::FieldVector children;
  const arrow::DataType& parent =
      type.kind == Kind::kMap ? *stored.type()->field(0)->type() : *stored.type();
  for (size_t i = 0; i < type.fields.size(); ++i)
    children.push_back(ForHost(*parent.fields()[i], type.fields[i].type));
  const auto form = type.kind == Kind::kStruct ? arrow::struct_(children)
                    : type.kind == Kind::kList ? arrow::list(children[0])
                    : type.kind == Kind::kMap  ? CheckArrow(arrow::MapType::Make(arrow::field(
                                                     "entries", arrow::struct_(children), false)))
                                               : stored.type();
  return arrow::field(stored.name(), form, stored.nullable(),
                      type.kind == Kind::kVariant
                          ? arrow::key_value_metadata({kExtensionName}, {kVariantExtension})
                          : nullptr);
}

// Its type is unknown if no table has such a type.
Field FieldOf(const bound::Column& column) {
  const LogicalType type = ToDuck(column.type);
  if (type.id() == LogicalTypeId::SQLNULL || type.id() == LogicalTypeId::INTERVAL)
    return {{}, column.name, {Kind::kUnknown}};
  if (auto stored = FromDuck(duckdb::ExpressionBinder::ExchangeNullType(type)))
    return {{}, column.name, *std::move(stored)};
  throw Unsupported("column {} has type {}, which is not supported in Arrow", column.name,
                    ToString(column.type))
      .WithHint("cast it to STRING");
}

std::shared_ptr<arrow::Field> FormOf(const bound::Column& column) {
  const Field field = FieldOf(column);
  if (field.type.kind != Kind::kUnknown)
    return ForHost(*ToArrowSchema({field})->field(0), field.type);
  if (column.type.kind == spark::Kind::kDuration)
    return arrow::field(column.name, arrow::duration(arrow::TimeUnit::MICRO));
  const bool is_null = ToDuck(column.type).id() == LogicalTypeId::SQLNULL;
  return arrow::field(column.name, is_null ? arrow::null() : arrow::month_day_nano_interval());
}

struct BatchUnit final : duckdb::ResultUnit {
  BatchUnit(ArrowResult::T rows, size_t bytes)
      : ResultUnit(rows->num_rows(), bytes), batch(std::move(rows)) {}

  ArrowResult::T batch;
};

// The batch that one thread is filling.
struct Filling final : duckdb::ResultFormatLocalState {
  Filling(duckdb::ClientContext& context, const BatchForm& form) : builder(context, form) {}

  BatchBuilder builder;
};

}  // namespace

std::shared_ptr<arrow::Schema> ArrowResult::SchemaOf(const std::vector<bound::Column>& columns) {
  arrow::FieldVector forms;
  for (const bound::Column& column : columns)
    forms.push_back(FormOf(column)->WithNullable(column.type.nullable));
  return arrow::schema(std::move(forms));
}

BatchForm ArrowResult::FormFor(const std::vector<bound::Column>& columns,
                               std::shared_ptr<arrow::Schema> schema, size_t most_bytes) {
  BatchForm form{.schema = std::move(schema), .most_bytes = most_bytes};
  std::ranges::transform(columns, std::back_inserter(form.fields), FieldOf);
  return form;
}

ArrowResult::ArrowResult(duckdb::ClientContext& context, BatchForm form)
    : context_(context), form_(std::move(form)) {}

duckdb::unique_ptr<duckdb::ResultFormatGlobalState> ArrowResult::InitGlobal(
    const duckdb::ResultFormatContext& /*context*/) {
  return duckdb::make_uniq<GlobalState>();
}

duckdb::unique_ptr<duckdb::ResultFormatLocalState> ArrowResult::InitLocal(GlobalState& /*all*/) {
  return duckdb::make_uniq<Filling>(context_, form_);
}

void ArrowResult::AppendToUnit(GlobalState& /*all*/, duckdb::ResultFormatLocalState& batch,
                               duckdb::DataChunk& rows) {
  if (rows.size() > 0) Guarded([&] { batch.Cast<Filling>().builder.Append(rows); });
}

bool ArrowResult::IsUnitFinished(duckdb::ResultFormatLocalState& batch) {
  return batch.Cast<Filling>().builder.is_full();
}

duckdb::unique_ptr<duckdb::ResultUnit> ArrowResult::FinishUnit(
    GlobalState& /*all*/, duckdb::ResultFormatLocalState& batch) {
  BatchBuilder& builder = batch.Cast<Filling>().builder;
  if (builder.is_empty()) return nullptr;
  const size_t bytes = builder.bytes();
  return Guarded([&] { return duckdb::make_uniq<BatchUnit>(builder.Finish(), bytes); });
}

duckdb::unique_ptr<ArrowResult::T> ArrowResult::UnpackUnit(
    duckdb::unique_ptr<duckdb::ResultUnit> unit) {
  return unit ? duckdb::make_uniq<T>(std::move(unit->Cast<BatchUnit>().batch)) : nullptr;
}

}  // namespace bergy
