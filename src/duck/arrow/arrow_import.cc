#include "duck/arrow/arrow_import.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/float16.h>
#include <arrow/util/key_value_metadata.h>

#include <cstring>
#include <duckdb/common/types/interval.hpp>
#include <duckdb/common/types/uuid.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <set>

#include "base/text.h"
#include "duck/arrow/arrow_result.h"
#include "duck/arrow/spark_form.h"
#include "duck/functions/map_keys.h"
#include "duck/spark_values.h"
#include "iceberg/codec/variant.h"

namespace bergy {
namespace {

using Id = arrow::Type;
using Kind = Type::Kind;
using duckdb::FlatVector;
using duckdb::Vector;

constexpr int64_t kMillisPerDay = 86'400'000;

constexpr auto kPlainTypes = std::to_array<std::pair<Id::type, LogicalTypeId>>({
    {Id::NA, LogicalTypeId::SQLNULL},
    {Id::BOOL, LogicalTypeId::BOOLEAN},
    {Id::INT8, LogicalTypeId::TINYINT},
    {Id::INT16, LogicalTypeId::SMALLINT},
    {Id::UINT8, LogicalTypeId::SMALLINT},
    {Id::INT32, LogicalTypeId::INTEGER},
    {Id::UINT16, LogicalTypeId::INTEGER},
    {Id::INT64, LogicalTypeId::BIGINT},
    {Id::UINT32, LogicalTypeId::BIGINT},
    {Id::HALF_FLOAT, LogicalTypeId::FLOAT},
    {Id::FLOAT, LogicalTypeId::FLOAT},
    {Id::DOUBLE, LogicalTypeId::DOUBLE},
    {Id::DATE32, LogicalTypeId::DATE},
    {Id::DATE64, LogicalTypeId::DATE},
    {Id::TIME32, LogicalTypeId::TIME},
    {Id::TIME64, LogicalTypeId::TIME},
    {Id::STRING, LogicalTypeId::VARCHAR},
    {Id::LARGE_STRING, LogicalTypeId::VARCHAR},
    {Id::STRING_VIEW, LogicalTypeId::VARCHAR},
    {Id::BINARY, LogicalTypeId::BLOB},
    {Id::LARGE_BINARY, LogicalTypeId::BLOB},
    {Id::BINARY_VIEW, LogicalTypeId::BLOB},
    {Id::FIXED_SIZE_BINARY, LogicalTypeId::BLOB},
});

template <typename To, typename From>
const To& As(const From& value) {
  return static_cast<const To&>(value);
}

LogicalType StructOf(const arrow::DataType& type) {
  duckdb::child_list_t<LogicalType> fields;
  std::set<std::string> names;
  for (const auto& field : type.fields()) {
    if (field->name().empty()) throw Invalid("a field has no name");
    if (!names.insert(Lower(field->name())).second)
      throw Invalid("there are two fields called {}", field->name());
    fields.emplace_back(duckdb::Identifier(field->name()), ImportedType(*field));
  }
  if (fields.empty()) throw Unsupported("a struct with no fields is not supported");
  return LogicalType::STRUCT(std::move(fields));
}

LogicalType TypeOf(const arrow::DataType& type, const std::string& extension) {
  if (type.id() == Id::EXTENSION) {
    const auto& extended = As<arrow::ExtensionType>(type);
    return TypeOf(*extended.storage_type(), extended.extension_name());
  }
  if (extension == "arrow.uuid" && type.byte_width() == 16) return LogicalType::UUID;
  if (extension == "arrow.bool8" && type.id() == Id::INT8) return LogicalType::BOOLEAN;
  if (IsSparkVariant(type)) return ToDuck(Type{Kind::kVariant});
  if (extension == kVariantExtension) {
    const LogicalType parts = StructOf(type);
    if (parts !=
        LogicalType::STRUCT({{"metadata", LogicalType::BLOB}, {"value", LogicalType::BLOB}}))
      throw Unsupported("a shredded variant is not supported");
    return ToDuck(Type{Kind::kVariant});
  }
  // Their storage is a number that means something else.
  if (extension == "pandas.period") throw Unsupported("type {} is not supported", extension);
  for (const auto& [id, plain] : kPlainTypes) {
    if (id == type.id()) return plain;
  }
  switch (type.id()) {
    case Id::UINT64:
      return LogicalType::DECIMAL(20, 0);
    case Id::DECIMAL32:
    case Id::DECIMAL64:
    case Id::DECIMAL128: {
      const auto& decimal = As<arrow::DecimalType>(type);
      return ToDuck(DecimalType(decimal.precision(), decimal.scale()));
    }
    case Id::TIMESTAMP: {
      const auto& stamp = As<arrow::TimestampType>(type);
      const bool is_fine = stamp.unit() == arrow::TimeUnit::NANO;
      return ToDuck(Type{stamp.timezone().empty()
                             ? (is_fine ? Kind::kTimestampNs : Kind::kTimestamp)
                             : (is_fine ? Kind::kTimestampTzNs : Kind::kTimestampTz)});
    }
    case Id::DURATION:
      return ToDuck(spark::IntervalOf(spark::Unit::kDay, spark::Unit::kSecond));
    case Id::DICTIONARY:
      return TypeOf(*As<arrow::DictionaryType>(type).value_type(), "");
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::FIXED_SIZE_LIST:
      return LogicalType::LIST(ImportedType(*type.field(0)));
    case Id::MAP:
      return LogicalType::MAP(ImportedType(*As<arrow::MapType>(type).key_field()),
                              ImportedType(*As<arrow::MapType>(type).item_field()));
    case Id::STRUCT:
      return StructOf(type);
    default:
      throw Unsupported("Arrow's type {} is not supported", type.ToString());
  }
}

// `convert` is not called for nulls.
template <typename From, typename To, typename Convert>
void Converted(const arrow::Array& array, Vector& out, const Convert& convert) {
  const From* values = array.data()->GetValues<From>(1);
  auto* results = reinterpret_cast<To*>(FlatVector::GetDataMutable(out));
  for (int64_t i = 0; i < array.length(); ++i)
    results[i] = array.IsValid(i) ? convert(values[i]) : To{};
}

template <typename From, typename To = From>
void Copied(const arrow::Array& array, Vector& out) {
  std::copy_n(array.data()->GetValues<From>(1), array.length(),
              reinterpret_cast<To*>(FlatVector::GetDataMutable(out)));
}

int64_t Microseconds(int64_t value, arrow::TimeUnit::type unit) {
  if (unit == arrow::TimeUnit::NANO) {
    if (value % 1000 != 0) throw Invalid("{} nanoseconds is not whole microseconds", value);
    return value / 1000;
  }
  const int64_t factor = unit == arrow::TimeUnit::SECOND  ? 1'000'000
                         : unit == arrow::TimeUnit::MILLI ? 1000
                                                          : 1;
  int64_t micros = 0;
  if (__builtin_mul_overflow(value, factor, &micros)) throw Invalid("a time is out of range");
  return micros;
}

template <typename From>
void Times(const arrow::Array& array, arrow::TimeUnit::type unit, Vector& out) {
  Converted<From, int64_t>(array, out, [unit](From value) { return Microseconds(value, unit); });
}

// Arrow's buffers are aligned only to eight bytes.
struct Wide {
  uint64_t low;
  int64_t high;
  explicit operator Int128() const { return (Int128{high} << 64) | low; }
};

template <typename From>
void Decimals(const arrow::Array& array, Vector& out) {
  const auto narrow = [&]<typename To>(To /*zero*/) {
    Converted<From, To>(array, out, [](From v) { return static_cast<To>(static_cast<Int128>(v)); });
  };
  switch (out.GetType().InternalType()) {
    case duckdb::PhysicalType::INT16:
      return narrow(int16_t{});
    case duckdb::PhysicalType::INT32:
      return narrow(int32_t{});
    case duckdb::PhysicalType::INT64:
      return narrow(int64_t{});
    default:
      Converted<From, duckdb::hugeint_t>(
          array, out, [](From value) { return ToHugeint(static_cast<Int128>(value)); });
  }
}

struct Borrowed final : duckdb::AuxiliaryDataHolder {
  explicit Borrowed(std::shared_ptr<arrow::ArrayData> held) : array(std::move(held)) {}
  std::shared_ptr<arrow::ArrayData> array;
};

template <typename Strings>
void Bytes(const arrow::Array& array, Vector& out) {
  const auto& strings = As<Strings>(array);
  if (out.GetType().id() == LogicalTypeId::UUID) {
    for (int64_t i = 0; i < array.length(); ++i) {
      FlatVector::GetDataMutable<duckdb::hugeint_t>(out)[i] =
          duckdb::BaseUUID::FromBlob(duckdb::const_data_ptr_cast(strings.GetView(i).data()));
    }
    return;
  }
  auto* results = FlatVector::GetDataMutable<duckdb::string_t>(out);
  for (int64_t i = 0; i < array.length(); ++i) {
    const std::string_view bytes = strings.IsValid(i) ? strings.GetView(i) : "";
    if (bytes.size() > std::numeric_limits<int32_t>::max()) throw Invalid("a value exceeds 2 GB");
    results[i] = {bytes.data(), static_cast<uint32_t>(bytes.size())};
  }
  out.AddAuxiliaryData(duckdb::make_uniq<Borrowed>(array.data()));
}

void JoinVariants(const arrow::Array& array, Vector& metadata, Vector& values, Vector& out) {
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i)) continue;
    const auto part = [i](Vector& bytes) {
      if (FlatVector::IsNull(bytes, i)) throw Invalid("a variant lacks its metadata or its value");
      return FlatVector::GetDataMutable<duckdb::string_t>(bytes)[i].GetString();
    };
    const std::string head = part(metadata);
    const std::string whole = head + part(values);
    if (VariantMetadataSize(whole) != head.size()) throw Invalid("a variant's metadata is damaged");
    FlatVector::GetDataMutable<duckdb::string_t>(out)[i] =
        duckdb::StringVector::AddStringOrBlob(out, whole);
  }
}

}  // namespace

LogicalType ImportedType(const arrow::Field& field) {
  const std::string extension =
      field.metadata() ? field.metadata()->Get(kExtensionName).ValueOr("") : "";
  return Within(field.name(), [&] { return TypeOf(*field.type(), extension); });
}

void ArrowImporter::Import(const arrow::Array& array, int64_t start, idx_t count, Vector& out) {
  if (count == 0) return;
  FlatVector::SetSize(out, count);
  if (array.type_id() == Id::EXTENSION)
    return Import(*As<arrow::ExtensionArray>(array).storage(), start, count, out);
  const std::shared_ptr<arrow::Array> part = array.Slice(start, static_cast<int64_t>(count));
  Values(*part, out);
  for (int64_t i = 0; part->null_count() > 0 && i < part->length(); ++i) {
    if (part->IsNull(i)) FlatVector::SetNull(out, i, true);
  }
  if (array.type_id() == Id::MAP) RequireDistinctKeys(out, count);
}

void ArrowImporter::Values(const arrow::Array& array, Vector& out) {
  const arrow::DataType& type = *array.type();
  const idx_t count = array.length();
  switch (type.id()) {
    case Id::NA:
      return;
    case Id::BOOL:
      for (int64_t i = 0; i < array.length(); ++i)
        FlatVector::GetDataMutable<bool>(out)[i] = As<arrow::BooleanArray>(array).Value(i);
      return;
    case Id::INT8:
      return out.GetType().id() == LogicalTypeId::BOOLEAN ? Copied<int8_t, bool>(array, out)
                                                          : Copied<int8_t>(array, out);
    case Id::INT16:
      return Copied<int16_t>(array, out);
    case Id::INT32:
    case Id::DATE32:
      return Copied<int32_t>(array, out);
    case Id::INT64:
      return Copied<int64_t>(array, out);
    case Id::UINT8:
      return Copied<uint8_t, int16_t>(array, out);
    case Id::UINT16:
      return Copied<uint16_t, int32_t>(array, out);
    case Id::UINT32:
      return Copied<uint32_t, int64_t>(array, out);
    case Id::UINT64:
      return Decimals<uint64_t>(array, out);
    case Id::HALF_FLOAT:
      return Converted<uint16_t, float>(
          array, out, [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
    case Id::FLOAT:
      return Copied<float>(array, out);
    case Id::DOUBLE:
      return Copied<double>(array, out);
    case Id::DECIMAL32:
      return Decimals<int32_t>(array, out);
    case Id::DECIMAL64:
      return Decimals<int64_t>(array, out);
    case Id::DECIMAL128:
      return Decimals<Wide>(array, out);
    case Id::DATE64:
      return Converted<int64_t, int32_t>(array, out, [](int64_t millis) {
        if (!std::in_range<int32_t>(millis / kMillisPerDay))
          throw Invalid("a date is out of range");
        return static_cast<int32_t>(millis / kMillisPerDay);
      });
    case Id::TIME32:
      return Times<int32_t>(array, As<arrow::TimeType>(type).unit(), out);
    case Id::TIME64:
      return Times<int64_t>(array, As<arrow::TimeType>(type).unit(), out);
    case Id::TIMESTAMP: {
      const arrow::TimeUnit::type unit = As<arrow::TimestampType>(type).unit();
      return unit >= arrow::TimeUnit::MICRO ? Copied<int64_t>(array, out)
                                            : Times<int64_t>(array, unit, out);
    }
    case Id::DURATION:
      for (int64_t i = 0; i < array.length(); ++i) {
        const int64_t value = array.IsValid(i) ? As<arrow::DurationArray>(array).Value(i) : 0;
        WriteValue(Microseconds(value, As<arrow::DurationType>(type).unit()), out, i);
      }
      return;
    case Id::STRING:
    case Id::BINARY:
      return Bytes<arrow::BinaryArray>(array, out);
    case Id::LARGE_STRING:
    case Id::LARGE_BINARY:
      return Bytes<arrow::LargeBinaryArray>(array, out);
    case Id::STRING_VIEW:
    case Id::BINARY_VIEW:
      return Bytes<arrow::BinaryViewArray>(array, out);
    case Id::FIXED_SIZE_BINARY:
      return Bytes<arrow::FixedSizeBinaryArray>(array, out);
    case Id::DICTIONARY:
      return Lookups(As<arrow::DictionaryArray>(array), out);
    case Id::LIST:
    case Id::MAP:
      return Entries(As<arrow::ListArray>(array), out);
    case Id::LARGE_LIST:
      return Entries(As<arrow::LargeListArray>(array), out);
    case Id::FIXED_SIZE_LIST:
      return Entries(As<arrow::FixedSizeListArray>(array), out);
    default:
      break;
  }
  const auto& structs = As<arrow::StructArray>(array);
  if (out.GetType().id() == LogicalTypeId::STRUCT) {
    for (int i = 0; i < type.num_fields(); ++i) Import(*structs.field(i), 0, count, Child(out, i));
    return;
  }
  Vector metadata(LogicalType::BLOB, count);
  Vector values(LogicalType::BLOB, count);
  const int first = IsSparkVariant(*structs.type()) ? 1 : 0;
  Import(*structs.field(first), 0, count, metadata);
  Import(*structs.field(1 - first), 0, count, values);
  JoinVariants(array, metadata, values, out);
}

void ArrowImporter::Lookups(const arrow::DictionaryArray& array, Vector& out) {
  const idx_t size = array.dictionary()->length();
  if (size == 0) return;
  const auto [place, is_new] =
      dictionaries_.try_emplace(array.data()->dictionary.get(), out.GetType(), size);
  if (is_new) Import(*array.dictionary(), 0, size, place->second);
  duckdb::SelectionVector indexes(array.length());
  for (int64_t i = 0; i < array.length(); ++i)
    indexes.set_index(i, array.IsValid(i) ? array.GetValueIndex(i) : 0);
  duckdb::VectorOperations::Copy(place->second, out, indexes, array.length(), 0, 0);
}

template <typename Lists>
void ArrowImporter::Entries(const Lists& lists, Vector& out) {
  const int64_t first = lists.value_offset(0);
  idx_t total = 0;
  for (int64_t i = 0; i < lists.length(); ++i) {
    const idx_t length = lists.value_length(i);
    FlatVector::GetDataMutable<duckdb::list_entry_t>(out)[i] = {total, length};
    total += length;
  }
  duckdb::ListVector::Reserve(out, total);
  duckdb::ListVector::SetListSize(out, total);
  Import(*lists.values(), first, total, duckdb::ListVector::GetChildMutable(out));
}

}  // namespace bergy
