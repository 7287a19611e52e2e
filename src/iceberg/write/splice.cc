#include "iceberg/write/splice.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "base/error.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/array_values.h"

namespace bergy {
namespace {

using Sources = std::span<const arrow::ArrayData* const>;
using Spans = std::span<const RowSpan>;

// A copy of this fixed size is far faster than one of a short text's own.
constexpr int64_t kShortText = 16;

int64_t RowsIn(Spans spans) {
  int64_t count = 0;
  for (const RowSpan& span : spans) count += span.count;
  return count;
}

std::shared_ptr<arrow::Buffer> NewBuffer(int64_t size) {
  return CheckArrow(arrow::AllocateBuffer(size, WriterPool()));
}

// A source that lacks the buffer has all its bits set.
std::shared_ptr<arrow::Buffer> SpliceBits(Sources sources, Spans spans, int buffer, int64_t rows) {
  auto bits = CheckArrow(arrow::AllocateEmptyBitmap(rows, WriterPool()));
  uint8_t* const out = bits->mutable_data();
  int64_t row = 0;
  for (const auto [source, first, count] : spans) {
    const arrow::ArrayData& from = *sources[source];
    if (count == 1) {
      out[row / 8] |= (!from.buffers[buffer] || BitAt(from, buffer, first) ? 1 : 0) << (row % 8);
    } else if (from.buffers[buffer]) {
      arrow::internal::CopyBitmap(from.buffers[buffer]->data(), from.offset + first, count, out,
                                  row);
    } else {
      arrow::bit_util::SetBitsTo(out, row, count, true);
    }
    row += count;
  }
  return bits;
}

// `width` may be a std::integral_constant, so that single values are copied without a call.
std::shared_ptr<arrow::Buffer> SpliceValues(Sources sources, Spans spans, auto width,
                                            int64_t rows) {
  std::vector<const char*> starts;
  for (const arrow::ArrayData* from : sources)
    starts.push_back(from->GetValues<char>(1, from->offset * width));
  auto values = NewBuffer(rows * width);
  char* out = values->template mutable_data_as<char>();
  for (const auto [source, first, count] : spans) {
    const char* const in = starts[source] + (first * width);
    if (count == 1) {
      std::memcpy(out, in, width);
      out += width;
    } else {
      out = std::copy_n(in, count * width, out);
    }
  }
  return values;
}

// `inner` gets the bytes, or the entries of lists, that each span has.
std::shared_ptr<arrow::Buffer> SpliceOffsets(Sources sources, Spans spans, int64_t rows,
                                             std::vector<RowSpan>& inner) {
  std::vector<const int32_t*> starts;
  for (const arrow::ArrayData* from : sources) starts.push_back(from->GetValues<int32_t>(1));
  auto offsets = NewBuffer((rows + 1) * int64_t{sizeof(int32_t)});
  auto* out = offsets->mutable_data_as<int32_t>();
  int64_t total = *out++ = 0;
  inner.resize(spans.size());
  RowSpan* next = inner.data();
  for (const auto [source, first, count] : spans) {
    if (count == 0) continue;
    const int32_t* const in = starts[source] + first;
    const int64_t shift = total - in[0];
    for (int32_t row = 1; row <= count; ++row) *out++ = static_cast<int32_t>(in[row] + shift);
    total = in[count] + shift;
    *next++ = {source, in[0], in[count] - in[0]};
  }
  if (!std::in_range<int32_t>(total)) throw Invalid("a column's values exceed 2 GB in one batch");
  return offsets;
}

std::shared_ptr<arrow::Buffer> SpliceText(Sources sources, Spans spans) {
  std::vector<std::string_view> texts;
  for (const arrow::ArrayData* from : sources)
    texts.push_back(from->buffers[2] ? std::string_view(*from->buffers[2]) : "");
  auto bytes = NewBuffer(RowsIn(spans) + kShortText);
  char* out = bytes->mutable_data_as<char>();
  for (const auto [source, first, count] : spans) {
    const char* const in = texts[source].data() + first;
    const bool is_short = count <= kShortText && first + kShortText <= std::ssize(texts[source]);
    if (is_short) std::memcpy(out, in, kShortText);
    out = is_short ? out + count : std::copy_n(in, count, out);
  }
  return bytes;
}

void SpliceChildren(Sources sources, Spans spans, arrow::ArrayData& parent) {
  std::vector<const arrow::ArrayData*> children(sources.size());
  for (size_t i = 0; i < sources[0]->child_data.size(); ++i) {
    std::ranges::transform(sources, children.begin(),
                           [i](const auto* from) { return from->child_data[i].get(); });
    parent.child_data.push_back(Splice(children, spans));
  }
}

}  // namespace

std::shared_ptr<arrow::ArrayData> Splice(Sources sources, Spans spans) {
  const int64_t rows = RowsIn(spans);
  const std::shared_ptr<arrow::DataType>& type = sources[0]->type;
  if (type->id() == arrow::Type::NA) return arrow::ArrayData::Make(type, rows, {nullptr}, rows);
  auto result = arrow::ArrayData::Make(type, rows, {nullptr}, 0);
  arrow::BufferVector& buffers = result->buffers;
  if (std::ranges::any_of(sources, &arrow::ArrayData::MayHaveNulls)) {
    buffers[0] = SpliceBits(sources, spans, 0, rows);
    result->null_count = arrow::kUnknownNullCount;
  }
  std::vector<RowSpan> inner;
  switch (type->storage_id()) {
    case arrow::Type::BOOL:
      buffers.push_back(SpliceBits(sources, spans, 1, rows));
      break;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      buffers.push_back(SpliceOffsets(sources, spans, rows, inner));
      buffers.push_back(SpliceText(sources, inner));
      break;
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      buffers.push_back(SpliceOffsets(sources, spans, rows, inner));
      SpliceChildren(sources, inner, *result);
      break;
    case arrow::Type::STRUCT:
      inner.assign(spans.begin(), spans.end());
      for (RowSpan& span : inner) span.first += static_cast<int32_t>(sources[span.source]->offset);
      SpliceChildren(sources, inner, *result);
      break;
    default:
      const int64_t width = type->byte_width();
      buffers.push_back(
          width == 8   ? SpliceValues(sources, spans, std::integral_constant<int64_t, 8>(), rows)
          : width == 4 ? SpliceValues(sources, spans, std::integral_constant<int64_t, 4>(), rows)
                       : SpliceValues(sources, spans, width, rows));
  }
  return result;
}

std::shared_ptr<arrow::RecordBatch> Splice(std::span<const arrow::RecordBatch* const> sources,
                                           Spans spans) {
  arrow::ArrayDataVector columns(sources[0]->num_columns());
  std::vector<const arrow::ArrayData*> arrays(sources.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    std::ranges::transform(sources, arrays.begin(),
                           [i](const auto* from) { return from->column_data()[i].get(); });
    columns[i] = Splice(arrays, spans);
  }
  return arrow::RecordBatch::Make(sources[0]->schema(), RowsIn(spans), std::move(columns));
}

}  // namespace bergy
