#include "duck/arrow/batch_builder.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <utility>

#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

constexpr idx_t kFirstRows = 16 << 10;
constexpr idx_t kMostRows = 128 << 10;
constexpr size_t kLargeResult = 2 << 20;
constexpr size_t kArrayOverhead = 512;

// DuckDB makes a column of some other type out of one that can only be NULL.
bool HasType(const LogicalType& actual, const Type& wanted) {
  if (wanted.kind == Kind::kUnknown || actual == ToDuck(wanted)) return true;
  return wanted.is_nested() && actual.id() == ToDuck(wanted).id() &&
         std::ranges::equal(ChildTypes(actual), wanted.fields, HasType, {}, &Field::type);
}

}  // namespace

BatchForm BatchForm::ForTable(std::vector<Field> fields, int64_t most_bytes, bool keeps_memory) {
  std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  return {std::move(fields), std::move(schema), static_cast<size_t>(most_bytes), true,
          keeps_memory};
}

BatchBuilder::BatchBuilder(duckdb::ClientContext& context, const BatchForm& form,
                           std::optional<idx_t> rows)
    : context_(context),
      form_(form),
      all_rows_(rows),
      room_{.is_for_large_result = form.keeps_memory && rows > kFirstRows,
            .most_spare = form.most_bytes} {
  columns_.reserve(form.fields.size());
  for (size_t i = 0; i < form.fields.size(); ++i) {
    const Field& field = form.fields[i];
    if (form.is_for_table && field.type.kind == Kind::kUnknown) continue;
    columns_.emplace_back(
        i, form.keeps_types ? LogicalType::ANY : ToDuck(field.type),
        ColumnBuilder({&field}, form.schema->fields()[columns_.size()]->type(), room_));
  }
}

void BatchBuilder::Append(duckdb::DataChunk& rows) {
  const idx_t count = rows.size();
  rows_ += count;
  // The first rows may be the only ones. The margins are for values that vary in size.
  const auto expected = static_cast<double>(most_rows() + STANDARD_VECTOR_SIZE);
  const bool may_be_last = fitting_rows_ == 0 || (rows_ == count && is_full());
  room_.growth = may_be_last ? 1 : std::max(1.0625 * expected / static_cast<double>(rows_), 1.25);
  for (auto& [place, wanted, builder] : columns_) {
    duckdb::Vector& values = rows.data[place];
    if (form_.keeps_types || values.GetType() == wanted ||
        HasType(values.GetType(), form_.fields[place].type)) {
      builder.Append(values, count);
    } else if (form_.is_for_table) {
      throw Invalid("cannot write a {} to column {}", SparkTypeName(values.GetType()),
                    form_.fields[place].name);
    } else {
      duckdb::Vector widened = NewVector(wanted, count);
      duckdb::VectorOperations::Cast(context_, values, widened, count);
      builder.Append(widened, count);
    }
  }
  fitting_rows_ = std::clamp<idx_t>(rows_ * form_.most_bytes / (room_.bytes + 1), 1, kMostRows);
}

// Batches start small and double, so that a small result takes little room that it does not fill.
idx_t BatchBuilder::most_rows() const {
  const bool is_known = all_rows_ > earlier_rows_;
  return std::min(fitting_rows_,
                  is_known ? *all_rows_ - earlier_rows_ : std::max(earlier_rows_, kFirstRows));
}

size_t BatchBuilder::bytes() const {
  return room_.bytes + (kArrayOverhead * (columns_.size() + 1));
}

std::shared_ptr<arrow::RecordBatch> BatchBuilder::Finish() {
  arrow::ArrayDataVector arrays;
  for (Column& column : columns_) arrays.push_back(column.builder.Finish());
  earlier_rows_ += rows_;
  earlier_bytes_ += std::exchange(room_.bytes, 0);
  if (earlier_bytes_ >= kLargeResult) room_.is_for_large_result = form_.keeps_memory;
  const auto count = static_cast<int64_t>(std::exchange(rows_, 0));
  return arrow::RecordBatch::Make(form_.schema, count, std::move(arrays));
}

}  // namespace bergy
