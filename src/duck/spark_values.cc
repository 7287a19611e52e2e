#include "duck/spark_values.h"

#include <algorithm>
#include <array>
#include <duckdb/common/types/uuid.hpp>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "duck/labelled_types.h"
#include "duck/scan/sources.h"
#include "spark/types/times.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::PhysicalType;
using spark::DataType;
using spark::Kind;
using Id = LogicalTypeId;

// The first row for a type on either side is the one that it converts by.
constexpr auto kPlain = std::to_array<std::pair<Kind, Id>>({
    {Kind::kNull, Id::SQLNULL},
    {Kind::kBoolean, Id::BOOLEAN},
    {Kind::kByte, Id::TINYINT},
    {Kind::kShort, Id::SMALLINT},
    {Kind::kShort, Id::UTINYINT},
    {Kind::kInt, Id::INTEGER},
    {Kind::kInt, Id::USMALLINT},
    {Kind::kLong, Id::BIGINT},
    {Kind::kLong, Id::UINTEGER},
    {Kind::kFloat, Id::FLOAT},
    {Kind::kDouble, Id::DOUBLE},
    {Kind::kString, Id::VARCHAR},
    {Kind::kString, Id::ENUM},
    {Kind::kBinary, Id::BLOB},
    {Kind::kDate, Id::DATE},
    {Kind::kLocal, Id::TIMESTAMP},
    {Kind::kLocal, Id::TIMESTAMP_SEC},
    {Kind::kLocal, Id::TIMESTAMP_MS},
    {Kind::kInstant, Id::TIMESTAMP_TZ},
    {Kind::kLocalNs, Id::TIMESTAMP_NS},
    {Kind::kTime, Id::TIME},
    {Kind::kCalendar, Id::INTERVAL},
    {Kind::kUuid, Id::UUID},
});

template <typename T>
void Put(duckdb::Vector& flat, idx_t row, T value) {
  reinterpret_cast<T*>(FlatVector::GetDataMutable(flat))[row] = value;
}

bool CountsMonths(const LogicalType& type) {
  return spark::SimpleTypeNamed(LabelOf(type))->kind == Kind::kMonths;
}

duckdb::interval_t ToInterval(const Literal& value, const LogicalType& type) {
  const auto narrow = [](int64_t count) { return static_cast<int32_t>(count); };
  if (const auto* parts = value.If<Literal::List>())
    return {narrow((*parts)[0].integer()), narrow((*parts)[1].integer()), (*parts)[2].integer()};
  if (CountsMonths(type)) return {narrow(value.integer()), 0, 0};
  return {0, narrow(value.integer() / kMicrosPerDay), value.integer() % kMicrosPerDay};
}

Literal FromInterval(const duckdb::interval_t& interval, const LogicalType& type) {
  if (!type.HasAlias())
    return Literal(Literal::List{interval.months, interval.days, interval.micros});
  return interval.months + interval.days * kMicrosPerDay + interval.micros;
}

void WriteList(const Literal::List& items, duckdb::Vector& flat, idx_t row) {
  const bool is_map = flat.GetType().id() == Id::MAP;
  const idx_t width = is_map ? 2 : 1;
  const idx_t start = duckdb::ListVector::GetListSize(flat);
  const idx_t count = items.size() / width;
  duckdb::ListVector::Reserve(flat, start + count);
  duckdb::ListVector::SetListSize(flat, start + count);
  Put(flat, row, duckdb::list_entry_t(start, count));
  for (size_t i = 0; i < items.size(); ++i)
    WriteValue(items[i], Child(flat, i % width), start + i / width);
}

void WriteNumber(Int128 value, duckdb::Vector& flat, idx_t row) {
  switch (flat.GetType().InternalType()) {
    case PhysicalType::INT8:
      return Put(flat, row, static_cast<int8_t>(value));
    case PhysicalType::INT16:
      return Put(flat, row, static_cast<int16_t>(value));
    case PhysicalType::INT32:
      return Put(flat, row, static_cast<int32_t>(value));
    case PhysicalType::INT64:
      return Put(flat, row, static_cast<int64_t>(value));
    default:
      return Put(flat, row, ToHugeint(value));
  }
}

}  // namespace

std::optional<DataType> FindDataType(const LogicalType& type) {
  if (const std::string label = LabelOf(type); !label.empty()) return spark::SimpleTypeNamed(label);
  for (const auto& [kind, id] : kPlain) {
    if (id == type.id()) return kind == Kind::kTime ? spark::TimeOf() : DataType{kind};
  }
  if (type.id() == Id::UBIGINT) return spark::DecimalOf(20, 0);
  if (type.id() == Id::HUGEINT) return spark::DecimalOf(kMostDigits, 0);
  if (type.id() == Id::DECIMAL)
    return spark::DecimalOf(duckdb::DecimalType::GetWidth(type),
                            duckdb::DecimalType::GetScale(type));
  if (type.id() == Id::ARRAY)
    return FindDataType(LogicalType::LIST(duckdb::ArrayType::GetChildType(type)));
  DataType nested{type.id() == Id::LIST  ? Kind::kArray
                  : type.id() == Id::MAP ? Kind::kMap
                                         : Kind::kStruct};
  for (const LogicalType& child : ChildTypes(type)) {
    std::optional<DataType> converted = FindDataType(child);
    if (!converted) return std::nullopt;
    nested.children.push_back(*std::move(converted));
    if (nested.kind == Kind::kStruct) nested.names.push_back(FieldName(type, nested.names.size()));
  }
  return nested.children.empty() ? std::nullopt : std::optional(std::move(nested));
}

DataType ToDataType(const LogicalType& type) {
  std::optional<DataType> found = FindDataType(type);
  if (!found) throw Unsupported("type {} is not supported here", SparkTypeName(type));
  return *std::move(found);
}

LogicalType ToDuck(const DataType& type) {
  for (const auto& [kind, id] : kPlain) {
    if (kind == type.kind) return id;
  }
  switch (type.kind) {
    case Kind::kDecimal:
      return LogicalType::DECIMAL(type.precision, type.scale);
    case Kind::kArray:
      return LogicalType::LIST(ToDuck(type.children[0]));
    case Kind::kMap:
      return LogicalType::MAP(ToDuck(type.children[0]), ToDuck(type.children[1]));
    case Kind::kStruct: {
      duckdb::child_list_t<LogicalType> fields;
      std::set<std::string> taken = {""};
      for (size_t i = 0; i < type.names.size(); ++i) {
        std::string name = type.names[i];
        while (!taken.insert(Lower(name)).second) name += fmt::format("#{}", i);
        fields.emplace_back(duckdb::Identifier(name), ToDuck(type.children[i]));
      }
      return LogicalType::STRUCT(std::move(fields));
    }
    default:
      return Labelled(spark::ToString(type));
  }
}

duckdb::Value ToDuck(const Literal& value, const LogicalType& type) {
  if (value.is_null()) return duckdb::Value(type);
  duckdb::Vector one = NewVector(type, 1);
  WriteValue(value, one, 0);
  return one.GetValue(0);
}

spark::Zone SessionZone(duckdb::ClientContext& context) {
  return Sources::Of(context).zone.value();
}

ValueReader::ValueReader(const duckdb::Vector& vector) {
  duckdb::Vector::RecursiveToUnifiedFormat(vector, format_);
}

Literal ValueReader::At(const duckdb::RecursiveUnifiedVectorFormat& format, idx_t row) {
  const duckdb::UnifiedVectorFormat& data = format.unified;
  const LogicalType& type = format.logical_type;
  const idx_t index = data.sel->get_index(row);
  if (!data.validity.RowIsValid(index) || type.id() == Id::SQLNULL) return {};
  Literal::List items;
  switch (type.InternalType()) {
    case PhysicalType::INT8:
      return int32_t{reinterpret_cast<const int8_t*>(data.data)[index]};
    case PhysicalType::INTERVAL:
      return FromInterval(reinterpret_cast<const duckdb::interval_t*>(data.data)[index], type);
    case PhysicalType::STRUCT:
      for (const auto& field : format.children) items.push_back(At(field, index));
      return Literal(std::move(items));
    case PhysicalType::LIST: {
      const auto& entry = reinterpret_cast<const duckdb::list_entry_t*>(data.data)[index];
      const auto& elements = format.children[0];
      items.reserve(entry.length);
      for (idx_t i = entry.offset; i < entry.offset + entry.length; ++i) {
        if (type.id() != Id::MAP) items.push_back(At(elements, i));
        for (size_t side = 0; type.id() == Id::MAP && side < 2; ++side)
          items.push_back(At(elements.children[side], i));
      }
      return Literal(std::move(items));
    }
    default:
      return LiteralAt(data, type, index);
  }
}

void WriteValue(const Literal& value, duckdb::Vector& flat, idx_t row) {
  if (value.is_null()) return FlatVector::SetNull(flat, row, true);
  const LogicalType& type = flat.GetType();
  switch (type.InternalType()) {
    case PhysicalType::BOOL:
      return Put(flat, row, value.boolean());
    case PhysicalType::FLOAT:
      return Put(flat, row, static_cast<float>(value.real()));
    case PhysicalType::DOUBLE:
      return Put(flat, row, value.real());
    case PhysicalType::VARCHAR:
      return Put(flat, row, duckdb::StringVector::AddStringOrBlob(flat, value.bytes()));
    case PhysicalType::INTERVAL:
      return Put(flat, row, ToInterval(value, type));
    case PhysicalType::LIST:
      return WriteList(value.list(), flat, row);
    case PhysicalType::STRUCT:
      for (size_t i = 0; i < value.list().size(); ++i)
        WriteValue(value.list()[i], Child(flat, i), row);
      return;
    default:
      // What stands for a struct with no fields.
      if (value.If<Literal::List>() != nullptr) return FlatVector::SetNull(flat, row, true);
      if (type.id() != Id::UUID)
        return WriteNumber(type.id() == Id::DECIMAL ? value.unscaled() : value.integer(), flat,
                           row);
      return Put(flat, row,
                 duckdb::BaseUUID::FromBlob(duckdb::const_data_ptr_cast(value.bytes().data())));
  }
}

}  // namespace bergy
