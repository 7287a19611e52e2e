#include "duck/write/lent_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "duck/scan/frame.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/splice.h"

namespace bergy {
namespace {

using Form = arrow::Type;
using ArrayPointer = std::shared_ptr<arrow::ArrayData>;

constexpr int64_t kLentRowsAtOnce = 64 << 10;

// The column of the rows below `rows` that this one is, under any renaming.
std::optional<size_t> PlaceInSource(const bound::Relation& rows, bound::ColumnId id) {
  if (const auto* source = rows.If<bound::External>())
    return std::ranges::find(source->columns, id, &bound::Column::id) - source->columns.begin();
  for (const auto& [column, value] : rows.If<bound::Project>()->items) {
    if (column.id != id) continue;
    const auto* other = value->If<bound::Reference>();
    return other != nullptr ? PlaceInSource(*rows.inputs[0], other->id) : std::nullopt;
  }
  return PlaceInSource(*rows.inputs[0], id);
}

bool CanPass(const arrow::DataType& given, const arrow::DataType& wanted) {
  if (given.id() == Form::LARGE_STRING) return wanted.id() == Form::STRING;
  if (given.id() == Form::LARGE_BINARY) return wanted.id() == Form::BINARY;
  return given.num_fields() == 0 && given.id() != Form::TIME64 && given.Equals(wanted);
}

// Null if the offsets do not fit.
ArrayPointer WithSmallOffsets(const arrow::ArrayData& large,
                              const std::shared_ptr<arrow::DataType>& type) {
  const std::span offsets(large.GetValues<int64_t>(1), large.length + 1);
  const int64_t size = offsets.back() - offsets.front();
  if (!std::in_range<int32_t>(size)) return nullptr;
  // Bits can be sliced only by the byte.
  const int64_t shift = large.offset % 8;
  std::vector<int32_t> small(shift + offsets.size());
  std::ranges::transform(offsets, small.begin() + shift,
                         [&](int64_t offset) { return static_cast<int32_t>(offset - offsets[0]); });
  const auto slice = [&](int buffer, int64_t first) {
    return large.buffers[buffer] ? arrow::SliceBuffer(large.buffers[buffer], first) : nullptr;
  };
  return arrow::ArrayData::Make(type, large.length,
                                {slice(0, large.offset / 8),
                                 arrow::Buffer::FromVector(std::move(small)), slice(2, offsets[0])},
                                arrow::kUnknownNullCount, shift);
}

// DuckDB would take the greatest for infinity.
template <typename Ticks>
bool HasOnlyFinite(const arrow::ArrayData& times) {
  constexpr Ticks kInfinity = std::numeric_limits<Ticks>::max();
  return std::ranges::none_of(std::span(times.GetValues<Ticks>(1), times.length), [](Ticks ticks) {
    return ticks == kInfinity || ticks <= -kInfinity;
  });
}

// Null if a value needs a closer look.
ArrayPointer Passed(const ArrayPointer& given, const arrow::Field& wanted) {
  const Form::type form = given->type->id();
  if ((!wanted.nullable() && given->GetNullCount() > 0) ||
      (form == Form::DATE32 && !HasOnlyFinite<int32_t>(*given)) ||
      (form == Form::TIMESTAMP && !HasOnlyFinite<int64_t>(*given))) {
    return nullptr;
  }
  return form == wanted.type()->id() ? given : WithSmallOffsets(*given, wanted.type());
}

}  // namespace

bool PassLentRows(Engine& engine, const bound::Query& query, const std::vector<Field>& fields,
                  const BatchConsumer& consume) {
  const bound::Relation* leaf = query.rows.get();
  while (leaf->If<bound::Project>() != nullptr) leaf = leaf->inputs[0].get();
  const auto* source = leaf->If<bound::External>();
  const auto frame = source != nullptr ? std::dynamic_pointer_cast<Frame>(source->source) : nullptr;
  if (!frame) return false;
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  if (schema->fields().size() != fields.size()) return false;
  std::vector<int> places;
  for (const auto& wanted : schema->fields()) {
    const auto place = PlaceInSource(*query.rows, query.columns[places.size()].id);
    if (!place || !CanPass(*frame->schema()->fields()[*place]->type(), *wanted->type()))
      return false;
    places.push_back(static_cast<int>(*place));
  }

  const auto pass = [&](const std::shared_ptr<arrow::RecordBatch>& rows) {
    arrow::ArrayDataVector columns;
    for (const int place : places)
      columns.push_back(Passed(rows->column_data(place), *schema->fields()[columns.size()]));
    if (std::ranges::count(columns, nullptr) == 0) {
      const auto batch = arrow::RecordBatch::Make(schema, rows->num_rows(), std::move(columns));
      if (frame->row_count()) return consume(batch);
      // A stream may fill the same memory again for its next batch.
      const RowSpan all{0, 0, static_cast<int32_t>(batch->num_rows())};
      return consume(Splice(std::array{&std::as_const(*batch)}, {&all, 1}));
    }
    // A query converts them, or says what is wrong.
    const bound::Query all = RowsOf(
        std::make_shared<Frame>("", CheckArrow(arrow::RecordBatchReader::Make({rows})), true));
    bound::Query chosen{all.rows};
    for (const int place : places) chosen.columns.push_back(all.columns[place]);
    engine.Export(chosen, fields, consume);
  };
  const std::shared_ptr<arrow::RecordBatchReader> reader = frame->Open();
  while (const auto batch = CheckArrow(reader->Next())) {
    for (int64_t row = 0; row < batch->num_rows(); row += kLentRowsAtOnce) {
      engine.Poll();
      pass(batch->Slice(row, kLentRowsAtOnce));
    }
  }
  return true;
}

}  // namespace bergy
