#include "duck/arrow/arrow_result.h"

#include <arrow/array/builder_time.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/planner/expression_binder.hpp>

#include "duck/arrow/arrow_export.h"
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

template <typename Builder, typename Convert>
std::shared_ptr<arrow::Array> Intervals(const std::shared_ptr<arrow::DataType>& type,
                                        duckdb::Vector& values, idx_t count,
                                        const Convert& convert) {
  const auto made = CheckArrow(arrow::MakeBuilder(type, WriterPool()));
  auto& builder = static_cast<Builder&>(*made);
  values.Flatten();
  for (idx_t row = 0; row < count; ++row) {
    CheckArrow(duckdb::FlatVector::IsNull(values, row)
                   ? made->AppendNull()
                   : builder.Append(
                         convert(duckdb::FlatVector::GetData<duckdb::interval_t>(values)[row])));
  }
  return CheckArrow(made->Finish());
}

int64_t ToDuration(const duckdb::interval_t& value) {
  return value.days * duckdb::Interval::MICROS_PER_DAY + value.micros;
}

arrow::MonthDayNanoIntervalType::MonthDayNanos ToCalendar(const duckdb::interval_t& value) {
  int64_t nanos = 0;
  if (__builtin_mul_overflow(value.micros, 1000, &nanos))
    throw Invalid("an interval is too long for Arrow");
  return {value.months, value.days, nanos};
}

}  // namespace

ArrowResult::ArrowResult(const std::vector<bound::Column>& columns) {
  arrow::FieldVector forms;
  for (const auto& [id, name, given] : columns) {
    const LogicalType type = ToDuck(given);
    Field& field = fields_.emplace_back(Field{{}, name, {Kind::kUnknown}});
    if (type.id() == LogicalTypeId::SQLNULL) {
      forms.push_back(arrow::field(name, arrow::null()));
    } else if (type.id() == LogicalTypeId::INTERVAL) {
      const bool is_duration = given.kind == spark::Kind::kDuration;
      forms.push_back(arrow::field(name, is_duration ? arrow::duration(arrow::TimeUnit::MICRO)
                                                     : arrow::month_day_nano_interval()));
    } else if (const auto stored = FromDuck(duckdb::ExpressionBinder::ExchangeNullType(type))) {
      field.type = *stored;
      forms.push_back(ForHost(*ToArrowSchema({field})->field(0), field.type));
    } else {
      throw Unsupported("column {} has type {}, which is not supported in Arrow", name,
                        ToString(given))
          .WithHint("cast it to STRING");
    }
    forms.back() = forms.back()->WithNullable(given.nullable);
  }
  schema_ = arrow::schema(std::move(forms));
}

std::shared_ptr<arrow::RecordBatch> ArrowResult::Convert(duckdb::ClientContext& context,
                                                         duckdb::DataChunk& rows) const {
  const idx_t count = rows.size();
  arrow::ArrayDataVector columns;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const std::shared_ptr<arrow::DataType>& form = schema_->fields()[i]->type();
    duckdb::Vector& values = rows.data[i];
    if (form->id() == arrow::Type::NA) {
      columns.push_back(
          CheckArrow(arrow::MakeArrayOfNull(form, static_cast<int64_t>(count)))->data());
    } else if (form->id() == arrow::Type::DURATION) {
      columns.push_back(Intervals<arrow::DurationBuilder>(form, values, count, ToDuration)->data());
    } else if (form->id() == arrow::Type::INTERVAL_MONTH_DAY_NANO) {
      columns.push_back(
          Intervals<arrow::MonthDayNanoIntervalBuilder>(form, values, count, ToCalendar)->data());
    } else if (const LogicalType wanted = ToDuck(fields_[i].type); values.GetType() == wanted) {
      columns.push_back(ToArrow(values, count, fields_[i], form));
    } else {
      duckdb::Vector widened = NewVector(wanted, count);
      duckdb::VectorOperations::Cast(context, values, widened, count);
      columns.push_back(ToArrow(widened, count, fields_[i], form));
    }
  }
  return arrow::RecordBatch::Make(schema_, static_cast<int64_t>(count), std::move(columns));
}

}  // namespace bergy
