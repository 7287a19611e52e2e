#include "duck/arrow/arrow_export.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <cstring>
#include <duckdb/common/types/uuid.hpp>
#include <limits>

#include "base/calendar.h"
#include "iceberg/codec/variant.h"
#include "iceberg/spec/schema.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::ValidityMask;
using duckdb::Vector;
using Buffer = std::shared_ptr<arrow::Buffer>;
using Kind = Type::Kind;

Buffer Allocate(size_t size) {
  return CheckArrow(arrow::AllocateBuffer(static_cast<int64_t>(size), WriterPool()));
}

Buffer Zeros(size_t size) {
  Buffer buffer = Allocate(size);
  std::fill_n(buffer->mutable_data(), size, 0);
  return buffer;
}

Buffer CopyOf(const void* data, size_t size) {
  Buffer buffer = Allocate(size);
  std::copy_n(static_cast<const uint8_t*>(data), size, buffer->mutable_data());
  return buffer;
}

// DuckDB makes a column of some other type out of one that can only be NULL.
bool HasType(const LogicalType& actual, const Type& wanted) {
  if (wanted.kind == Kind::kUnknown || actual == ToDuck(wanted)) return true;
  return wanted.is_nested() && actual.id() == ToDuck(wanted).id() &&
         std::ranges::equal(ChildTypes(actual), wanted.fields, HasType, {}, &Field::type);
}

// Copies the values of one field.
class Exporter {
 public:
  // `parents` says in which rows the structs around the field are not null.
  Exporter(FieldPath path, Vector& values, idx_t count, const ValidityMask& parents)
      : path_(std::move(path)), field_(*path_.back()), values_(values), count_(count) {
    values.Flatten();
    valid_.Copy(FlatVector::Validity(values), count);
    for (idx_t row = 0; field_.required && !valid_.CannotHaveNull() && row < count; ++row) {
      if (!valid_.RowIsValid(row) && parents.RowIsValid(row)) throw Refusal("it cannot hold NULL");
    }
    valid_.Combine(parents, count);
  }

  std::shared_ptr<arrow::ArrayData> Export(const std::shared_ptr<arrow::DataType>& type) {
    const auto nulls =
        static_cast<int64_t>(field_.required ? 0 : count_ - valid_.CountValid(count_));
    data_ = arrow::ArrayData::Make(
        type, static_cast<int64_t>(count_),
        {nulls > 0 ? CopyOf(valid_.GetData(), (count_ + 7) / 8) : nullptr}, nulls);
    switch (field_.type.kind) {
      case Kind::kBoolean:
        Booleans();
        break;
      case Kind::kDecimal:
        Decimals();
        break;
      case Kind::kString:
      case Kind::kBinary:
      case Kind::kGeometry:
      case Kind::kGeography:
        Strings();
        break;
      case Kind::kUuid:
      case Kind::kFixed:
        FixedBytes();
        break;
      case Kind::kVariant:
        Variants(*type);
        break;
      case Kind::kStruct:
        data_->child_data = Children(values_, count_, valid_, *type);
        break;
      case Kind::kList:
      case Kind::kMap:
        Entries(type->field(0)->type());
        break;
      default:
        CheckTimes();
        data_->buffers.push_back(CopyOf(FlatVector::GetData(values_),
                                        count_ * GetTypeIdSize(values_.GetType().InternalType())));
    }
    return data_;
  }

 private:
  Error Refusal(const std::string& reason) const {
    return Invalid("cannot write to column {}: {}", DottedName(path_), reason);
  }

  template <typename T>
  T* AddBuffer(size_t count) {
    return data_->buffers.emplace_back(Zeros(count * sizeof(T)))->template mutable_data_as<T>();
  }

  template <typename T, typename Visit>
  void ForEachValue(const Visit& visit) const {
    const T* values = FlatVector::GetData<T>(values_);
    for (idx_t row = 0; row < count_; ++row) {
      if (valid_.RowIsValid(row)) visit(row, values[row]);
    }
  }

  // DuckDB has infinite dates and times, and the time 24:00.
  void CheckTimes() const {
    const auto require = [&](bool holds) {
      if (!holds) throw Refusal("a value is outside the range of type " + ToString(field_.type));
    };
    const auto finite = [&]<typename T>(idx_t, T value) {
      require(value != T::infinity() && value != T::ninfinity());
    };
    const Kind kind = field_.type.kind;
    if (kind == Kind::kDate) ForEachValue<duckdb::date_t>(finite);
    if (kind == Kind::kTimestamp || kind == Kind::kTimestampTz)
      ForEachValue<duckdb::timestamp_t>(finite);
    if (kind == Kind::kTime) {
      ForEachValue<int64_t>([&](idx_t, int64_t micros) { require(micros < kMicrosPerDay); });
    }
  }

  void Booleans() {
    auto* bits = AddBuffer<uint8_t>((count_ + 7) / 8);
    ForEachValue<bool>(
        [&](idx_t row, bool value) { bits[row / 8] |= (value ? 1 : 0) << (row % 8); });
  }

  void Decimals() {
    auto* out = AddBuffer<Int128>(count_);
    const Int128 limit = PowerOfTen(field_.type.width);
    const auto copy = [&](idx_t row, Int128 value) {
      if (value >= limit || value <= -limit)
        throw Refusal("a value does not fit in " + ToString(field_.type));
      out[row] = value;
    };
    switch (values_.GetType().InternalType()) {
      case duckdb::PhysicalType::INT16:
        return ForEachValue<int16_t>(copy);
      case duckdb::PhysicalType::INT32:
        return ForEachValue<int32_t>(copy);
      case duckdb::PhysicalType::INT64:
        return ForEachValue<int64_t>(copy);
      default:
        ForEachValue<duckdb::hugeint_t>(
            [&](idx_t row, duckdb::hugeint_t value) { copy(row, FromHugeint(value)); });
    }
  }

  // Adds the buffer of offsets for values of these sizes, and returns it.
  template <typename T, typename Size>
  const int32_t* Offsets(const Size& size_of) {
    auto* offsets = AddBuffer<int32_t>(count_ + 1);
    const T* values = FlatVector::GetData<T>(values_);
    idx_t total = 0;
    for (idx_t row = 0; row < count_; ++row) {
      total += valid_.RowIsValid(row) ? size_of(values[row]) : 0;
      offsets[row + 1] = static_cast<int32_t>(total);
    }
    if (total > std::numeric_limits<int32_t>::max())
      throw Refusal("2,048 of its values exceed 2 GB");
    return offsets;
  }

  void Strings() {
    const int32_t* offsets =
        Offsets<duckdb::string_t>([](const auto& text) { return text.GetSize(); });
    // A short string has this many bytes of room, and a copy of a fixed size is far faster.
    constexpr idx_t kShort = duckdb::string_t::INLINE_LENGTH;
    char* out =
        data_->buffers.emplace_back(Allocate(offsets[count_] + kShort))->mutable_data_as<char>();
    ForEachValue<duckdb::string_t>([&](idx_t row, const duckdb::string_t& text) {
      if (text.IsInlined()) {
        std::memcpy(out + offsets[row], text.GetData(), kShort);
      } else {
        std::copy_n(text.GetData(), text.GetSize(), out + offsets[row]);
      }
    });
  }

  void Variants(const arrow::DataType& type) {
    const Field part{field_.id, field_.name, {Kind::kBinary}, true};
    FieldPath path = path_;
    path.back() = &part;
    Vector metadata = NewVector(LogicalType::BLOB, count_);
    Vector value = NewVector(LogicalType::BLOB, count_);
    ForEachValue<duckdb::string_t>([&](idx_t row, const duckdb::string_t& bytes) {
      const auto split =
          static_cast<uint32_t>(VariantMetadataSize({bytes.GetData(), bytes.GetSize()}));
      FlatVector::GetDataMutable<duckdb::string_t>(metadata)[row] = {bytes.GetData(), split};
      FlatVector::GetDataMutable<duckdb::string_t>(value)[row] = {
          bytes.GetData() + split, static_cast<uint32_t>(bytes.GetSize() - split)};
    });
    for (Vector* bytes : {&metadata, &value}) {
      data_->child_data.push_back(
          Exporter(path, *bytes, count_, valid_).Export(type.field(0)->type()));
    }
  }

  void FixedBytes() {
    if (field_.type.kind == Kind::kUuid) {
      auto* out = AddBuffer<uint8_t>(count_ * 16);
      ForEachValue<duckdb::hugeint_t>(
          [&](idx_t row, duckdb::hugeint_t id) { duckdb::BaseUUID::ToBlob(id, out + row * 16); });
      return;
    }
    const idx_t width = field_.type.width;
    ForEachValue<duckdb::string_t>([&](idx_t, const duckdb::string_t& bytes) {
      if (bytes.GetSize() != width)
        throw Refusal(fmt::format("it holds {} bytes, not {}", width, bytes.GetSize()));
    });
    char* out = AddBuffer<char>(count_ * width);
    ForEachValue<duckdb::string_t>([&](idx_t row, const duckdb::string_t& bytes) {
      std::copy_n(bytes.GetData(), width, out + row * width);
    });
  }

  FieldPath ChildPath(size_t index) const {
    FieldPath path = path_;
    path.push_back(&field_.type.fields[index]);
    return path;
  }

  arrow::ArrayDataVector Children(Vector& structs, idx_t count, const ValidityMask& valid,
                                  const arrow::DataType& type) const {
    arrow::ArrayDataVector children;
    for (size_t i = 0; i < field_.type.fields.size(); ++i) {
      if (field_.type.fields[i].type.kind == Kind::kUnknown) continue;
      const auto& form = type.fields()[children.size()]->type();
      children.push_back(Exporter(ChildPath(i), Child(structs, i), count, valid).Export(form));
    }
    return children;
  }

  // DuckDB's lists may share entries, and have them in any order. Arrow's follow one another.
  void Entries(const std::shared_ptr<arrow::DataType>& type) {
    const int32_t* offsets =
        Offsets<duckdb::list_entry_t>([](const auto& list) { return list.length; });
    const idx_t total = offsets[count_];
    duckdb::SelectionVector order(std::max<idx_t>(total, 1));
    ForEachValue<duckdb::list_entry_t>([&](idx_t row, const duckdb::list_entry_t& list) {
      for (idx_t i = 0; i < list.length; ++i) order.set_index(offsets[row] + i, list.offset + i);
    });
    Vector entries(duckdb::ListVector::GetChildMutable(values_), order, total);
    const ValidityMask all(total);
    if (field_.type.kind == Kind::kList) {
      data_->child_data = {Exporter(ChildPath(0), entries, total, all).Export(type)};
      return;
    }
    entries.Flatten();
    data_->child_data = {arrow::ArrayData::Make(type, static_cast<int64_t>(total), {nullptr},
                                                Children(entries, total, all, *type), 0)};
  }

  FieldPath path_;
  const Field& field_;
  Vector& values_;
  idx_t count_;
  ValidityMask valid_;
  std::shared_ptr<arrow::ArrayData> data_;
};

}  // namespace

std::shared_ptr<arrow::ArrayData> ToArrow(Vector& values, idx_t count, const Field& field,
                                          const std::shared_ptr<arrow::DataType>& type) {
  return Exporter({&field}, values, count, ValidityMask(count)).Export(type);
}

std::shared_ptr<arrow::RecordBatch> ToArrow(duckdb::DataChunk& rows,
                                            const std::vector<Field>& fields,
                                            const std::shared_ptr<arrow::Schema>& schema) {
  arrow::ArrayDataVector columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type.kind == Kind::kUnknown) continue;
    if (!HasType(rows.data.at(i).GetType(), fields[i].type)) {
      throw Invalid("cannot write a {} to column {}", SparkTypeName(rows.data[i].GetType()),
                    fields[i].name);
    }
    columns.push_back(
        ToArrow(rows.data[i], rows.size(), fields[i], schema->fields()[columns.size()]->type()));
  }
  return arrow::RecordBatch::Make(schema, static_cast<int64_t>(rows.size()), std::move(columns));
}

}  // namespace bergy
