#include "duck/arrow/arrow_result.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <utility>

#include "duck/arrow/column_builder.h"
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

}  // namespace

// The batch that one thread is filling.
class ArrowResult::Batch final : public duckdb::ResultFormatLocalState {
 public:
  explicit Batch(const ArrowResult& result)
      : result_(result), room_{.most_spare = result.most_bytes_} {
    columns_.reserve(result.fields_.size());
    for (const Field& field : result.fields_) {
      columns_.emplace_back(FieldPath{&field}, result.schema_->fields()[columns_.size()]->type(),
                            room_);
    }
  }

  void Append(duckdb::DataChunk& rows) {
    const idx_t count = rows.size();
    rows_ += count;
    // The first rows may be the only ones. The margins are for values that vary in size.
    const auto expected = static_cast<double>(most_rows() + STANDARD_VECTOR_SIZE);
    room_.growth =
        fitting_rows_ == 0 ? 1 : std::max(1.0625 * expected / static_cast<double>(rows_), 1.25);
    for (size_t i = 0; i < columns_.size(); ++i) {
      const LogicalType& wanted = result_.types_[i];
      if (rows.data[i].GetType() == wanted || wanted.id() == LogicalTypeId::SQLNULL) {
        columns_[i].Append(rows.data[i], count);
        continue;
      }
      duckdb::Vector widened = NewVector(wanted, count);
      duckdb::VectorOperations::Cast(result_.context_, rows.data[i], widened, count);
      columns_[i].Append(widened, count);
    }
    fitting_rows_ =
        std::clamp<idx_t>(rows_ * result_.most_bytes_ / (room_.bytes + 1), 1, kMostRows);
  }

  bool is_full() const { return rows_ > 0 && rows_ >= most_rows(); }

  duckdb::unique_ptr<duckdb::ResultUnit> Finish() {
    if (rows_ == 0) return nullptr;
    arrow::ArrayDataVector arrays;
    for (ColumnBuilder& column : columns_) arrays.push_back(column.Finish());
    earlier_rows_ += rows_;
    earlier_bytes_ += room_.bytes;
    room_.is_for_large_result = earlier_bytes_ >= kLargeResult;
    const auto count = static_cast<int64_t>(std::exchange(rows_, 0));
    return duckdb::make_uniq<BatchUnit>(
        arrow::RecordBatch::Make(result_.schema_, count, std::move(arrays)),
        std::exchange(room_.bytes, 0) + kArrayOverhead * (columns_.size() + 1));
  }

 private:
  static constexpr idx_t kFirstRows = 16 << 10;
  static constexpr idx_t kMostRows = 128 << 10;
  static constexpr size_t kLargeResult = 2 << 20;
  static constexpr size_t kArrayOverhead = 512;

  // Batches start small and double, so that a small result takes little room that it does not fill.
  idx_t most_rows() const { return std::min(fitting_rows_, std::max(earlier_rows_, kFirstRows)); }

  const ArrowResult& result_;
  Room room_;
  std::vector<ColumnBuilder> columns_;
  idx_t rows_ = 0;
  idx_t earlier_rows_ = 0;
  size_t earlier_bytes_ = 0;
  idx_t fitting_rows_ = 0;  // in a batch, if they are like those so far
};

std::shared_ptr<arrow::Schema> ArrowResult::SchemaOf(const std::vector<bound::Column>& columns) {
  arrow::FieldVector forms;
  for (const bound::Column& column : columns)
    forms.push_back(FormOf(column)->WithNullable(column.type.nullable));
  return arrow::schema(std::move(forms));
}

ArrowResult::ArrowResult(duckdb::ClientContext& context, const std::vector<bound::Column>& columns,
                         std::shared_ptr<arrow::Schema> schema, size_t most_bytes)
    : context_(context), schema_(std::move(schema)), most_bytes_(most_bytes) {
  for (const bound::Column& column : columns)
    types_.push_back(ToDuck(fields_.emplace_back(FieldOf(column)).type));
}

duckdb::unique_ptr<duckdb::ResultFormatGlobalState> ArrowResult::InitGlobal(
    const duckdb::ResultFormatContext& /*context*/) {
  return duckdb::make_uniq<GlobalState>();
}

duckdb::unique_ptr<duckdb::ResultFormatLocalState> ArrowResult::InitLocal(GlobalState& /*all*/) {
  return duckdb::make_uniq<Batch>(*this);
}

void ArrowResult::AppendToUnit(GlobalState& /*all*/, duckdb::ResultFormatLocalState& batch,
                               duckdb::DataChunk& rows) {
  if (rows.size() > 0) Guarded([&] { batch.Cast<Batch>().Append(rows); });
}

bool ArrowResult::IsUnitFinished(duckdb::ResultFormatLocalState& batch) {
  return batch.Cast<Batch>().is_full();
}

duckdb::unique_ptr<duckdb::ResultUnit> ArrowResult::FinishUnit(
    GlobalState& /*all*/, duckdb::ResultFormatLocalState& batch) {
  return Guarded([&] { return batch.Cast<Batch>().Finish(); });
}

duckdb::unique_ptr<ArrowResult::T> ArrowResult::UnpackUnit(
    duckdb::unique_ptr<duckdb::ResultUnit> unit) {
  return unit ? duckdb::make_uniq<T>(std::move(unit->Cast<BatchUnit>().batch)) : nullptr;
}

}  // namespace bergy
