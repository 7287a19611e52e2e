#include "iceberg/write/parquet/levels.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>

#include <array>

#include "iceberg/write/encoders/array_values.h"

namespace bergy {

Levels::Levels(const arrow::Field& column, std::span<const int> positions) {
  const arrow::Field* field = &column;
  int16_t lists = 0;
  for (const int position : positions) {
    const arrow::Type::type form = field->type()->id();
    if (form != arrow::Type::STRUCT) {
      steps_.push_back({field->nullable(), 0, ++lists});
      slot_depth_ = steps_.size();
      field = field->type()->field(0).get();
    }
    // The entries of a map are structs.
    if (form != arrow::Type::LIST) {
      steps_.push_back({field->nullable(), position});
      field = field->type()->field(position).get();
    }
  }
  steps_.push_back({field->nullable()});
}

void Levels::Bind(const arrow::ArrayData& rows) {
  steps_[0].array = &rows;
  for (size_t depth = 1; depth < steps_.size(); ++depth) {
    const Step& parent = steps_[depth - 1];
    steps_[depth].array = parent.array->child_data[parent.child].get();
  }
  has_null_structs_ = false;
  slot_shift_ = optional_structs_ = 0;
  for (size_t depth = slot_depth_; depth + 1 < steps_.size(); ++depth) {
    const Step& step = steps_[depth];
    has_null_structs_ = has_null_structs_ || step.array->MayHaveNulls();
    if (step.is_optional) ++optional_structs_;
    slot_shift_ += static_cast<int32_t>(step.array->offset);
  }
}

std::shared_ptr<arrow::Array> Levels::LeafAt(std::span<RowSpan> slots) const {
  for (RowSpan& span : slots) span.first += slot_shift_;
  const arrow::ArrayData* leaf = steps_.back().array;
  const std::shared_ptr<arrow::ArrayData> values =
      slots.size() == 1 ? leaf->Slice(slots[0].first, slots[0].count) : Splice({&leaf, 1}, slots);
  if (values->type->id() == arrow::Type::EXTENSION)
    values->type = static_cast<const arrow::ExtensionType&>(*values->type).storage_type();
  return arrow::MakeArray(values);
}

std::shared_ptr<arrow::Array> Levels::ValuesOf(const arrow::ArrayData& rows) {
  Bind(rows);
  std::array<int32_t, 2> ends = {0, static_cast<int32_t>(rows.length)};
  for (const Step& step : std::span(steps_).first(slot_depth_)) {
    for (int32_t& end : ends) {
      end = step.repetition == 0      ? end + static_cast<int32_t>(step.array->offset)
            : step.array->length == 0 ? 0
                                      : OffsetAt(*step.array, end);
    }
  }
  RowSpan all{0, ends[0], ends[1] - ends[0]};
  return LeafAt({&all, 1});
}

std::shared_ptr<arrow::Array> Levels::Find(const arrow::ArrayData& rows, int64_t first,
                                           int64_t count) {
  Bind(rows);
  slots_.clear();
  definitions_.clear();
  repetitions_.clear();
  AddEntries(0, {0, static_cast<int32_t>(first), static_cast<int32_t>(count)}, 0, 0, 0);
  return LeafAt(slots_);
}

// `entries` are rows, or those of one list, and there is at least one.
void Levels::AddEntries(size_t depth, RowSpan entries, int16_t definition, int16_t first_repetition,
                        int16_t repetition) {
  if (depth == slot_depth_) {
    if (!slots_.empty() && slots_.back().first + slots_.back().count == entries.first) {
      slots_.back().count += entries.count;
    } else {
      slots_.push_back(entries);
    }
  }
  if (depth != slot_depth_ || has_null_structs_) {
    for (int32_t i = 0; i < entries.count; ++i)
      AddEntry(depth, entries.first + i, definition, i == 0 ? first_repetition : repetition);
    return;
  }

  const size_t before = definitions_.size();
  const Step& leaf = steps_.back();
  const int full = definition + optional_structs_ + (leaf.is_optional ? 1 : 0);
  definitions_.resize(before + entries.count, static_cast<int16_t>(full));
  if (leaf.is_optional && leaf.array->MayHaveNulls()) {
    const uint8_t* const valid = leaf.array->buffers[0]->data();
    const int64_t start = leaf.array->offset + slot_shift_ + entries.first;
    int16_t* const out = &definitions_[before];
    for (int32_t i = 0; i < entries.count; ++i)
      out[i] = static_cast<int16_t>(full - (arrow::bit_util::GetBit(valid, start + i) ? 0 : 1));
  }
  if (slot_depth_ == 0) return;
  repetitions_.resize(before + entries.count, repetition);
  repetitions_[before] = first_repetition;
}

void Levels::AddEntry(size_t depth, int32_t index, int16_t definition, int16_t repetition) {
  for (; depth < steps_.size(); ++depth) {
    const Step& step = steps_[depth];
    if (step.is_optional && IsNullAt(*step.array, index)) break;
    if (step.is_optional) ++definition;
    if (step.repetition == 0) {
      index += static_cast<int32_t>(step.array->offset);
      continue;
    }
    const int32_t first = OffsetAt(*step.array, index);
    const int32_t count = OffsetAt(*step.array, index + 1) - first;
    if (count == 0) break;
    return AddEntries(depth + 1, {0, first, count}, ++definition, repetition, step.repetition);
  }
  definitions_.push_back(definition);
  repetitions_.push_back(repetition);
}

}  // namespace bergy
