#include "duck/arrow/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <duckdb/common/types/interval.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <limits>
#include <utility>

#include "base/calendar.h"
#include "iceberg/codec/variant.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::string_t;
using duckdb::ValidityMask;
using duckdb::Vector;
using Kind = Type::Kind;
using Form = arrow::Type;

constexpr const char* kTooLong = "2,048 of its values exceed 2 GB";

// Packs the answers of `test` for each row into words.
template <typename Test>
void PackBits(idx_t count, uint64_t* words, const Test& test) {
  for (idx_t first = 0; first < count; first += 64) {
    uint64_t word = 0;
    const idx_t size = std::min<idx_t>(64, count - first);
    for (idx_t bit = 0; bit < size; ++bit) word |= uint64_t{test(first + bit)} << bit;
    words[first / 64] = word;
  }
}

// Copies of a fixed size are far faster. It may write past the end, by less than the slack.
inline void CopyText(const string_t& text, char* out) {
  const char* bytes = text.GetData();
  const size_t size = text.GetSize();
  if (text.IsInlined()) {
    std::memcpy(out, bytes, string_t::INLINE_LENGTH);
  } else if (size <= 16) {
    std::memcpy(out, bytes, 8);
    std::memcpy(out + size - 8, bytes + size - 8, 8);
  } else if (size <= 32) {
    std::memcpy(out, bytes, 16);
    std::memcpy(out + size - 16, bytes + size - 16, 16);
  } else {
    std::memcpy(out, bytes, size);
  }
}

}  // namespace

// The values of a vector where they lie, be it flat, a constant or a dictionary.
class ColumnBuilder::Rows {
 public:
  Rows(Vector& vector, idx_t size) : count(size), physical(vector.GetType().InternalType()) {
    if (vector.GetType().IsNested()) vector.Flatten();
    if (physical == duckdb::PhysicalType::STRUCT) {
      valid.Copy(FlatVector::Validity(vector), count);
      return;
    }
    vector.ToUnifiedFormat(format_);
    places = format_.sel->data();
    if (places == nullptr || format_.validity.CannotHaveNull()) {
      valid.Copy(format_.validity, count);
      return;
    }
    valid.Initialize(count);
    PackBits(count, valid.GetData(), [at = places, words = format_.validity.GetData()](idx_t row) {
      return ((words[at[row] / 64] >> (at[row] % 64)) & 1) != 0;
    });
    // A dictionary from Parquet has a NULL, whether or not any row uses it.
    if (valid.CountValid(count) == count) valid.Reset(count);
  }

  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(format_.data);
  }

  // Calls `visit` with each row's number and value, which is `blank` for a NULL.
  template <typename T, typename Visit>
  void ForEach(const T blank, Visit visit) const {
    const T* const values = data<T>();
    const duckdb::sel_t* const at = places;
    const uint64_t* const words = valid.GetData();
    const idx_t end = count;
    if (words != nullptr) {
      for (idx_t row = 0; row < end; ++row) {
        const bool is_valid = ((words[row / 64] >> (row % 64)) & 1) != 0;
        visit(row, is_valid ? values[at != nullptr ? at[row] : row] : blank);
      }
    } else if (at != nullptr) {
      for (idx_t row = 0; row < end; ++row) visit(row, values[at[row]]);
    } else {
      for (idx_t row = 0; row < end; ++row) visit(row, values[row]);
    }
  }

  template <typename Visit>
  void ForEachText(Visit visit) const {
    ForEach(string_t("", 0), visit);
  }

  idx_t count;
  duckdb::PhysicalType physical;
  ValidityMask valid;                     // by row
  const duckdb::sel_t* places = nullptr;  // of each row in the data, unless they are in order

 private:
  duckdb::UnifiedVectorFormat format_;
};

ColumnBuilder::ColumnBuilder(FieldPath path, std::shared_ptr<arrow::DataType> type, Room& room)
    : path_(std::move(path)),
      field_(*path_.back()),
      type_(std::move(type)),
      validity_(room),
      values_(room),
      bytes_(room) {
  const arrow::FieldVector& forms =
      field_.type.kind == Kind::kMap ? type_->field(0)->type()->fields() : type_->fields();
  if (field_.type.kind == Kind::kVariant) {
    variant_part_ = std::make_unique<Field>(field_.id, field_.name, Type{Kind::kBinary}, true);
    FieldPath part = path_;
    part.back() = variant_part_.get();
    for (const auto& form : forms) children_.emplace_back(part, form->type(), room);
  }
  for (const Field& child : field_.type.fields) {
    if (child.type.kind == Kind::kUnknown) continue;
    FieldPath inner = path_;
    inner.push_back(&child);
    children_.emplace_back(std::move(inner), forms[children_.size()]->type(), room);
  }
}

void ColumnBuilder::Append(Vector& values, idx_t count, const ValidityMask& parents) {
  Rows rows(values, count);
  for (idx_t row = 0; field_.required && !rows.valid.CannotHaveNull() && row < count; ++row) {
    if (!rows.valid.RowIsValid(row) && parents.RowIsValid(row))
      throw Refusal("it cannot hold NULL").As("NOT_NULL_ASSERT_VIOLATION");
  }
  rows.valid.Combine(parents, count);
  if (!field_.required) AppendValidity(rows);
  switch (type_->id()) {
    case Form::NA:
      break;
    case Form::INT8:
      AppendPlain<uint8_t>(rows);
      break;
    case Form::INT16:
      AppendPlain<uint16_t>(rows);
      break;
    case Form::DURATION:
    case Form::INTERVAL_MONTHS:
    case Form::INTERVAL_MONTH_DAY_NANO:
      AppendIntervals(rows);
      break;
    case Form::BOOL:
      AppendBooleans(rows);
      break;
    case Form::INT32:
    case Form::FLOAT:
      AppendPlain<uint32_t>(rows);
      break;
    case Form::INT64:
    case Form::DOUBLE:
      AppendPlain<uint64_t>(rows);
      break;
    case Form::DATE32:
      AppendTimes<int32_t>(rows);
      break;
    case Form::TIME64:
    case Form::TIMESTAMP:
      AppendTimes<int64_t>(rows);
      break;
    case Form::DECIMAL128:
      AppendDecimals(rows);
      break;
    case Form::STRING:
    case Form::BINARY:
      AppendStrings<int32_t>(rows);
      break;
    case Form::LARGE_STRING:
    case Form::LARGE_BINARY:
      AppendStrings<int64_t>(rows);
      break;
    case Form::STRING_VIEW:
    case Form::BINARY_VIEW:
      AppendViews(rows);
      break;
    case Form::STRUCT:
      variant_part_ ? AppendVariants(rows) : AppendFields(values, count, rows.valid);
      break;
    case Form::LIST:
    case Form::MAP:
      AppendEntries(values, rows);
      break;
    default:
      AppendFixedBytes(rows);
  }
  count_ += count;
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  const auto count = static_cast<int64_t>(std::exchange(count_, 0));
  const auto nulls = static_cast<int64_t>(std::exchange(nulls_, 0));
  const Form::type form = type_->id();
  if (form == Form::NA) return arrow::ArrayData::Make(type_, count, {nullptr}, count);
  auto data =
      arrow::ArrayData::Make(type_, count, {nulls > 0 ? validity_.Finish() : nullptr}, nulls);
  if (form != Form::STRUCT) data->buffers.push_back(values_.Finish());
  if (arrow::is_base_binary_like(form) || arrow::is_binary_view_like(form))
    data->buffers.push_back(bytes_.Finish());
  for (ColumnBuilder& child : children_) data->child_data.push_back(child.Finish());
  if (form == Form::MAP) {
    data->child_data = {arrow::ArrayData::Make(type_->field(0)->type(), data->child_data[0]->length,
                                               {nullptr}, data->child_data, 0)};
  }
  return data;
}

Error ColumnBuilder::Refusal(const std::string& reason) const {
  return Invalid("cannot write to column {}: {}", DottedName(path_), reason);
}

// With no words, the bits are all set. So are those of any earlier rows that `bits` lacks.
void ColumnBuilder::AppendBits(BufferBuilder& bits, const uint64_t* words, idx_t count) const {
  const size_t before = bits.size();
  uint8_t* out = bits.GrowTo((count_ + count + 7) / 8);
  std::fill(out + before, out + bits.size(), 0xff);
  if (words == nullptr) return;
  arrow::internal::CopyBitmap(reinterpret_cast<const uint8_t*>(words), 0,
                              static_cast<int64_t>(count), out, static_cast<int64_t>(count_));
}

void ColumnBuilder::AppendValidity(const Rows& rows) {
  if (type_->id() == Form::NA) return;
  nulls_ += rows.count - rows.valid.CountValid(rows.count);
  if (nulls_ > 0) AppendBits(validity_, rows.valid.GetData(), rows.count);
}

void ColumnBuilder::AppendIntervals(const Rows& rows) {
  if (type_->id() == Form::INTERVAL_MONTHS) {
    return rows.ForEach(duckdb::interval_t{}, [out = values_.Extend<int32_t>(rows.count)](
                                                  idx_t row, const duckdb::interval_t& value) {
      out[row] = value.months;
    });
  }
  if (type_->id() == Form::DURATION) {
    return rows.ForEach(duckdb::interval_t{}, [out = values_.Extend<int64_t>(rows.count)](
                                                  idx_t row, const duckdb::interval_t& value) {
      out[row] = value.days * kMicrosPerDay + value.micros;
    });
  }
  auto* out = values_.Extend<arrow::MonthDayNanoIntervalType::MonthDayNanos>(rows.count);
  rows.ForEach(duckdb::interval_t{}, [out](idx_t row, const duckdb::interval_t& value) {
    int64_t nanos = 0;
    if (__builtin_mul_overflow(value.micros, 1000, &nanos))
      throw Invalid("an interval is too long for Arrow");
    out[row] = {value.months, value.days, nanos};
  });
}

void ColumnBuilder::AppendBooleans(const Rows& rows) {
  std::vector<uint64_t> words(rows.count / 64 + 1);
  PackBits(rows.count, words.data(), [values = rows.data<uint8_t>(), at = rows.places](idx_t row) {
    return values[at != nullptr ? at[row] : row] != 0;
  });
  AppendBits(values_, words.data(), rows.count);
}

template <typename Bits>
Bits* ColumnBuilder::AppendPlain(const Rows& rows) {
  Bits* const out = values_.Extend<Bits>(rows.count);
  if (rows.places == nullptr) {
    std::copy_n(rows.data<Bits>(), rows.count, out);
  } else {
    rows.ForEach(Bits{}, [out](idx_t row, Bits value) { out[row] = value; });
  }
  return out;
}

// DuckDB has infinite dates and times, and the time 24:00.
template <typename Ticks>
void ColumnBuilder::AppendTimes(const Rows& rows) {
  Ticks* const ticks = AppendPlain<Ticks>(rows);
  const Kind kind = field_.type.kind;
  if (kind == Kind::kTimestampNs || kind == Kind::kTimestampTzNs) return;
  const Ticks limit =
      kind == Kind::kTime ? static_cast<Ticks>(kMicrosPerDay) : std::numeric_limits<Ticks>::max();
  for (idx_t row = 0; row < rows.count; ++row) {
    if ((ticks[row] >= limit || ticks[row] == -limit) && rows.valid.RowIsValid(row))
      throw Refusal("a value is outside the range of type " + ToString(field_.type));
  }
  if (kind != Kind::kTime || static_cast<arrow::TimeType&>(*type_).unit() != arrow::TimeUnit::NANO)
    return;
  for (idx_t row = 0; row < rows.count; ++row)
    ticks[row] = rows.valid.RowIsValid(row) ? ticks[row] * 1000 : 0;
}

void ColumnBuilder::AppendDecimals(const Rows& rows) {
  const auto copy = [this, out = values_.Extend<Int128>(rows.count),
                     limit = PowerOfTen(field_.type.width)](idx_t row, Int128 value) {
    if (value >= limit || value <= -limit)
      throw Refusal("a value does not fit in " + ToString(field_.type));
    out[row] = value;
  };
  switch (rows.physical) {
    case duckdb::PhysicalType::INT16:
      return rows.ForEach(int16_t{}, copy);
    case duckdb::PhysicalType::INT32:
      return rows.ForEach(int32_t{}, copy);
    case duckdb::PhysicalType::INT64:
      return rows.ForEach(int64_t{}, copy);
    default:
      rows.ForEach(duckdb::hugeint_t(0),
                   [&](idx_t row, duckdb::hugeint_t value) { copy(row, FromHugeint(value)); });
  }
}

// Returns where each of these rows starts, and then where the last ends.
template <typename Offset, typename T, typename Size>
const Offset* ColumnBuilder::AppendOffsets(const Rows& rows, const Size& size_of) {
  if (values_.size() == 0) *values_.Extend<Offset>(1) = 0;
  Offset* const ends = values_.Extend<Offset>(rows.count);
  idx_t total = ends[-1];
  rows.ForEach(T{}, [&total, ends, size_of](idx_t row, const T& value) {
    total += size_of(value);
    ends[row] = static_cast<Offset>(total);
  });
  if (std::cmp_greater(total, std::numeric_limits<Offset>::max())) throw Refusal(kTooLong);
  return ends - 1;
}

template <typename Offset>
void ColumnBuilder::AppendStrings(const Rows& rows) {
  const auto* offsets =
      AppendOffsets<Offset, string_t>(rows, [](const string_t& text) { return text.GetSize(); });
  char* out = reinterpret_cast<char*>(bytes_.GrowTo(offsets[rows.count]));
  rows.ForEachText(
      [out, offsets](idx_t row, const string_t& text) { CopyText(text, out + offsets[row]); });
}

// A view is as DuckDB's string, but that a long one has a buffer's number and an offset in place of
// a pointer.
void ColumnBuilder::AppendViews(const Rows& rows) {
  auto* const views = values_.Extend<string_t>(rows.count);
  idx_t total = bytes_.size();
  rows.ForEachText([&total, views](idx_t row, const string_t& text) {
    views[row] = text;
    total += text.IsInlined() ? 0 : text.GetSize();
  });
  uint64_t offset = bytes_.size();
  if (total == offset) return;
  if (total > std::numeric_limits<int32_t>::max()) throw Refusal(kTooLong);
  char* const out = reinterpret_cast<char*>(bytes_.GrowTo(total));
  for (idx_t row = 0; row < rows.count; ++row) {
    if (views[row].IsInlined()) continue;
    CopyText(views[row], out + offset);
    const std::array<uint32_t, 2> place = {0, static_cast<uint32_t>(offset)};
    std::memcpy(reinterpret_cast<char*>(views + row + 1) - sizeof(place), &place, sizeof(place));
    offset += views[row].GetSize();
  }
}

void ColumnBuilder::AppendFixedBytes(const Rows& rows) {
  if (field_.type.kind == Kind::kUuid) {
    return rows.ForEach(duckdb::hugeint_t(0), [out = values_.Extend<uint8_t>(rows.count * 16)](
                                                  idx_t row, duckdb::hugeint_t id) {
      duckdb::BaseUUID::ToBlob(id, out + row * 16);
    });
  }
  const idx_t width = field_.type.width;
  rows.ForEachText([&](idx_t row, const string_t& bytes) {
    if (bytes.GetSize() != width && rows.valid.RowIsValid(row))
      throw Refusal(fmt::format("it holds {} bytes, not {}", width, bytes.GetSize()));
  });
  char* out = values_.Extend<char>(rows.count * width);
  std::fill_n(out, rows.count * width, 0);
  rows.ForEachText([&](idx_t row, const string_t& bytes) {
    std::copy_n(bytes.GetData(), bytes.GetSize(), out + row * width);
  });
}

void ColumnBuilder::AppendVariants(const Rows& rows) {
  Vector metadata = NewVector(LogicalType::BLOB, rows.count);
  Vector value = NewVector(LogicalType::BLOB, rows.count);
  rows.ForEachText([&](idx_t row, const string_t& bytes) {
    if (!rows.valid.RowIsValid(row)) return;
    const auto split =
        static_cast<uint32_t>(VariantMetadataSize({bytes.GetData(), bytes.GetSize()}));
    FlatVector::GetDataMutable<string_t>(metadata)[row] = {bytes.GetData(), split};
    FlatVector::GetDataMutable<string_t>(value)[row] = {
        bytes.GetData() + split, static_cast<uint32_t>(bytes.GetSize() - split)};
  });
  const size_t first = type_->field(0)->name() == "metadata" ? 0 : 1;
  children_[first].Append(metadata, rows.count, rows.valid);
  children_[1 - first].Append(value, rows.count, rows.valid);
}

void ColumnBuilder::AppendFields(Vector& structs, idx_t count, const ValidityMask& valid) {
  for (ColumnBuilder& child : children_)
    child.Append(Child(structs, &child.field_ - field_.type.fields.data()), count, valid);
}

// DuckDB's lists may share entries, and have them in any order. Arrow's follow one another.
void ColumnBuilder::AppendEntries(Vector& lists, const Rows& rows) {
  using Entry = duckdb::list_entry_t;
  const auto* offsets =
      AppendOffsets<int32_t, Entry>(rows, [](const Entry& list) { return list.length; });
  const idx_t total = offsets[rows.count] - offsets[0];
  duckdb::SelectionVector order(std::max<idx_t>(total, 1));
  rows.ForEach(Entry{}, [&](idx_t row, const Entry& list) {
    duckdb::sel_t* out = order.data() + (offsets[row] - offsets[0]);
    for (idx_t i = 0; i < list.length; ++i) out[i] = list.offset + i;
  });
  Vector entries(duckdb::ListVector::GetChildMutable(lists), order, total);
  if (field_.type.kind == Kind::kList) return children_[0].Append(entries, total);
  entries.Flatten();
  AppendFields(entries, total, {});
}

}  // namespace bergy
