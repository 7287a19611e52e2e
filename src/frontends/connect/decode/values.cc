#include "frontends/connect/decode/values.h"

#include <algorithm>
#include <array>

#include "spark/parser/types.h"
#include "spark/types/cast.h"
#include "spark/types/times.h"
#include "spark/types/type_json.h"

namespace bergy::connect {
namespace {

using spark::DataType;
using spark::Kind;
using spark::Unit;
using WireLiteral = proto::Expression::Literal;
using WireType = proto::DataType;

// The first row for a type on either side is the one that it converts by.
constexpr auto kPlainTypes = std::to_array<std::pair<WireType::KindCase, Kind>>({
    {WireType::kNull, Kind::kNull},
    {WireType::kBoolean, Kind::kBoolean},
    {WireType::kByte, Kind::kByte},
    {WireType::kShort, Kind::kShort},
    {WireType::kInteger, Kind::kInt},
    {WireType::kLong, Kind::kLong},
    {WireType::kFloat, Kind::kFloat},
    {WireType::kDouble, Kind::kDouble},
    {WireType::kString, Kind::kString},
    {WireType::kChar, Kind::kString},
    {WireType::kVarChar, Kind::kString},
    {WireType::kString, Kind::kUuid},
    {WireType::kBinary, Kind::kBinary},
    {WireType::kBinary, Kind::kSpatial},
    {WireType::kDate, Kind::kDate},
    {WireType::kTimestampNtz, Kind::kLocal},
    {WireType::kTimestampNtz, Kind::kLocalNs},
    {WireType::kTimestamp, Kind::kInstant},
    {WireType::kTimestamp, Kind::kInstantNs},
    {WireType::kCalendarInterval, Kind::kCalendar},
    {WireType::kVariant, Kind::kVariant},
});

// Spark counts an interval's fields from its largest one.
template <typename Interval>
DataType IntervalFrom(const Interval& fields, Unit largest, Unit smallest) {
  const auto unit = [&](int32_t place) {
    if (place < 0 || place > static_cast<int>(smallest) - static_cast<int>(largest))
      throw Invalid("an interval has no field {}", place);
    return static_cast<Unit>(static_cast<int>(largest) + place);
  };
  const Unit first = fields.has_start_field() ? unit(fields.start_field()) : largest;
  return spark::IntervalOf(first, fields.has_end_field()     ? unit(fields.end_field())
                                  : fields.has_start_field() ? first
                                                             : smallest);
}

template <typename Interval>
void EncodeFields(const DataType& type, Unit largest, Interval& out) {
  out.set_start_field(static_cast<int>(type.first) - static_cast<int>(largest));
  out.set_end_field(static_cast<int>(type.last) - static_cast<int>(largest));
}

DataType Nullable(const WireType& type, bool nullable) {
  DataType decoded = TypeOf(type);
  decoded.nullable = nullable;
  return decoded;
}

plan::Constant DecimalConstant(const WireLiteral::Decimal& decimal) {
  // Python's may have an exponent.
  const std::string& text = decimal.value();
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  const int exponent = mark < text.size() ? std::clamp(std::atoi(&text[mark + 1]), -99, 99) : 0;
  const size_t point = std::min(text.find('.'), mark);
  const int places = (point < mark ? static_cast<int>(mark - point - 1) : 0) - exponent;
  const size_t lead = std::min(text.find_first_not_of("+-0."), mark);
  const int digits = static_cast<int>(mark - lead) - (point > lead && point < mark ? 1 : 0);
  const int scale = std::max({places, decimal.scale(), 0});
  const int precision = std::max({digits - places + scale, decimal.precision(), scale, 1});
  const DataType type = spark::ParseSchema(fmt::format("decimal({},{})", precision, scale));
  return {spark::Cast(text, {Kind::kString}, type, {}), type};
}

// The parts of a nested constant have the types that `type` gives them.
Literal ValueOf(const WireLiteral& literal, const DataType& type) {
  Literal::List parts;
  const auto add = [&](const WireLiteral& part, size_t place) {
    if (place >= type.children.size()) throw Invalid("a constant does not have its type's shape");
    parts.push_back(ValueOf(part, type.children[place]));
  };
  if (literal.has_array() && type.kind == Kind::kArray) {
    for (const WireLiteral& item : literal.array().elements()) add(item, 0);
  } else if (literal.has_struct_() && type.kind == Kind::kStruct &&
             literal.struct_().elements_size() == std::ssize(type.children)) {
    for (const WireLiteral& field : literal.struct_().elements()) add(field, parts.size());
  } else if (literal.has_map() && type.kind == Kind::kMap &&
             literal.map().keys_size() == literal.map().values_size()) {
    for (int i = 0; i < literal.map().keys_size(); ++i) {
      add(literal.map().keys(i), 0);
      add(literal.map().values(i), 1);
    }
  } else if (literal.has_null()) {
    return {};
  } else if (!type.is_nested()) {
    const plan::Constant own = ConstantOf(literal);
    if (CanCast(own.type, type)) return spark::Cast(own.value, own.type, type, {});
  }
  if (type.is_nested() && (literal.has_array() || literal.has_map() || literal.has_struct_()) &&
      (!parts.empty() || type.kind != Kind::kStruct))
    return Literal(std::move(parts));
  throw Invalid("a constant is not of its type, {}", ToString(type));
}

// Clients of Spark 4.0 give the type within the value, in fields that are now deprecated.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
DataType NestedType(const WireLiteral& literal) {
  if (literal.has_data_type()) return TypeOf(literal.data_type());
  if (literal.has_array()) return spark::ArrayOf(TypeOf(literal.array().element_type()));
  if (literal.has_struct_()) return TypeOf(literal.struct_().struct_type());
  return spark::MapOf(TypeOf(literal.map().key_type()), TypeOf(literal.map().value_type()));
}

void EncodeNested(const Literal::List& parts, const DataType& type, WireLiteral& out) {
  const std::vector<DataType>& types = type.children;
  if (type.kind == Kind::kArray) Encode(types[0], *out.mutable_array()->mutable_element_type());
  if (type.kind == Kind::kStruct) Encode(type, *out.mutable_struct_()->mutable_struct_type());
  if (type.kind == Kind::kMap) {
    Encode(types[0], *out.mutable_map()->mutable_key_type());
    Encode(types[1], *out.mutable_map()->mutable_value_type());
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    WireLiteral* part = type.kind == Kind::kArray    ? out.mutable_array()->add_elements()
                        : type.kind == Kind::kStruct ? out.mutable_struct_()->add_elements()
                        : i % 2 == 0                 ? out.mutable_map()->add_keys()
                                                     : out.mutable_map()->add_values();
    Encode(parts[i], types[i % types.size()], *part);
  }
}
#pragma GCC diagnostic pop

}  // namespace

Error Refused(const google::protobuf::Message& message, int field) {
  const google::protobuf::Descriptor& kind = *message.GetDescriptor();
  if (const auto* known = kind.FindFieldByNumber(field))
    return Unsupported("Spark Connect's {}.{} is not supported", kind.name(), known->name());
  return Unsupported("this {} is empty, or of a later Spark than 4.1", kind.name());
}

DataType TypeOf(const WireType& type) {
  const std::string& collation = type.string().collation();
  if (!collation.empty() && collation != "UTF8_BINARY")
    throw Unsupported("collation {} is not supported", collation);
  for (const auto& [wire, kind] : kPlainTypes) {
    if (wire == type.kind_case()) return {kind};
  }
  switch (type.kind_case()) {
    case WireType::kDecimal: {
      const WireType::Decimal& size = type.decimal();
      return spark::ParseSchema(fmt::format(
          "decimal({},{})", size.has_precision() ? size.precision() : 10, size.scale()));
    }
    case WireType::kTime:
      return spark::ParseSchema(
          fmt::format("time({})", type.time().has_precision() ? type.time().precision() : 6));
    case WireType::kYearMonthInterval:
      return IntervalFrom(type.year_month_interval(), Unit::kYear, Unit::kMonth);
    case WireType::kDayTimeInterval:
      return IntervalFrom(type.day_time_interval(), Unit::kDay, Unit::kSecond);
    case WireType::kArray:
      return spark::ArrayOf(Nullable(type.array().element_type(), type.array().contains_null()));
    case WireType::kMap:
      return spark::MapOf(TypeOf(type.map().key_type()),
                          Nullable(type.map().value_type(), type.map().value_contains_null()));
    case WireType::kStruct: {
      DataType row{Kind::kStruct};
      for (const WireType::StructField& field : type.struct_().fields()) {
        row.names.push_back(field.name());
        row.children.push_back(Nullable(field.data_type(), field.nullable()));
        if (!field.metadata().empty()) spark::SetMetadata(row.children.back(), field.metadata());
      }
      return row;
    }
    case WireType::kUnparsed:
      return spark::ParseSchema(type.unparsed().data_type_string());
    default:
      throw Refused(type, type.kind_case());
  }
}

plan::Constant ConstantOf(const WireLiteral& literal) {
  const auto of = [](Literal value, Kind kind) {
    return plan::Constant{std::move(value), DataType{kind}};
  };
  switch (literal.literal_type_case()) {
    case WireLiteral::kNull:
      return {Literal(), TypeOf(literal.null())};
    case WireLiteral::kBinary:
      return of(literal.binary(), Kind::kBinary);
    case WireLiteral::kBoolean:
      return of(Literal(literal.boolean()), Kind::kBoolean);
    case WireLiteral::kByte:
      return of(spark::Cast(literal.byte(), {Kind::kInt}, {Kind::kByte}, {}), Kind::kByte);
    case WireLiteral::kShort:
      return of(spark::Cast(literal.short_(), {Kind::kInt}, {Kind::kShort}, {}), Kind::kShort);
    case WireLiteral::kInteger:
      return of(literal.integer(), Kind::kInt);
    case WireLiteral::kLong:
      return of(literal.long_(), Kind::kLong);
    case WireLiteral::kFloat:
      return of(double{literal.float_()}, Kind::kFloat);
    case WireLiteral::kDouble:
      return of(literal.double_(), Kind::kDouble);
    case WireLiteral::kDecimal:
      return DecimalConstant(literal.decimal());
    case WireLiteral::kString:
      return of(literal.string(), Kind::kString);
    case WireLiteral::kDate:
      return of(literal.date(), Kind::kDate);
    case WireLiteral::kTimestamp:
      return of(literal.timestamp(), Kind::kInstant);
    case WireLiteral::kTimestampNtz:
      return of(literal.timestamp_ntz(), Kind::kLocal);
    case WireLiteral::kTime:
      return {literal.time().nano() / 1000, spark::TimeOf()};
    case WireLiteral::kYearMonthInterval:
      return {literal.year_month_interval(), spark::IntervalOf(Unit::kYear, Unit::kMonth)};
    case WireLiteral::kDayTimeInterval:
      return {literal.day_time_interval(), spark::IntervalOf(Unit::kDay, Unit::kSecond)};
    case WireLiteral::kCalendarInterval: {
      const auto& parts = literal.calendar_interval();
      return of(Literal(Literal::List{parts.months(), parts.days(), parts.microseconds()}),
                Kind::kCalendar);
    }
    case WireLiteral::kArray:
    case WireLiteral::kMap:
    case WireLiteral::kStruct: {
      const DataType type = NestedType(literal);
      return {ValueOf(literal, type), type};
    }
    default:
      throw Refused(literal, literal.literal_type_case());
  }
}

void Encode(const DataType& type, WireType& out) {
  const std::vector<DataType>& parts = type.children;
  switch (type.kind) {
    case Kind::kDecimal:
      out.mutable_decimal()->set_precision(type.precision);
      return out.mutable_decimal()->set_scale(type.scale);
    case Kind::kTime:
      return out.mutable_time()->set_precision(type.precision);
    case Kind::kMonths:
      return EncodeFields(type, Unit::kYear, *out.mutable_year_month_interval());
    case Kind::kDuration:
      return EncodeFields(type, Unit::kDay, *out.mutable_day_time_interval());
    case Kind::kArray:
      out.mutable_array()->set_contains_null(parts[0].nullable);
      return Encode(parts[0], *out.mutable_array()->mutable_element_type());
    case Kind::kMap:
      out.mutable_map()->set_value_contains_null(parts[1].nullable);
      Encode(parts[0], *out.mutable_map()->mutable_key_type());
      return Encode(parts[1], *out.mutable_map()->mutable_value_type());
    case Kind::kStruct:
      out.mutable_struct_();
      for (size_t i = 0; i < parts.size(); ++i) {
        WireType::StructField& field = *out.mutable_struct_()->add_fields();
        field.set_name(type.names[i]);
        field.set_nullable(parts[i].nullable);
        if (const std::string metadata = MetadataOf(parts[i]); metadata != "{}")
          field.set_metadata(metadata);
        Encode(parts[i], *field.mutable_data_type());
      }
      return;
    default: {
      const auto* plain =
          std::ranges::find(kPlainTypes, type.kind, &decltype(kPlainTypes)::value_type::second);
      out.GetReflection()->MutableMessage(&out,
                                          out.GetDescriptor()->FindFieldByNumber(plain->first));
    }
  }
}

void Encode(const Literal& value, const DataType& type, WireLiteral& out) {
  if (value.is_null()) return Encode(type, *out.mutable_null());
  if (type.is_nested()) return EncodeNested(value.list(), type, out);
  const auto small = [&] { return static_cast<int32_t>(value.integer()); };
  switch (type.kind) {
    case Kind::kBoolean:
      return out.set_boolean(value.boolean());
    case Kind::kByte:
      return out.set_byte(small());
    case Kind::kShort:
      return out.set_short_(small());
    case Kind::kInt:
      return out.set_integer(small());
    case Kind::kLong:
      return out.set_long_(value.integer());
    case Kind::kFloat:
      return out.set_float_(static_cast<float>(value.real()));
    case Kind::kDouble:
      return out.set_double_(value.real());
    case Kind::kDecimal:
      out.mutable_decimal()->set_precision(type.precision);
      out.mutable_decimal()->set_scale(type.scale);
      return out.mutable_decimal()->set_value(FormatDecimal(value.unscaled(), type.scale));
    case Kind::kString:
      return out.set_string(value.bytes());
    case Kind::kBinary:
      return out.set_binary(value.bytes());
    case Kind::kDate:
      return out.set_date(small());
    case Kind::kLocal:
      return out.set_timestamp_ntz(value.integer());
    case Kind::kInstant:
      return out.set_timestamp(value.integer());
    case Kind::kTime:
      return out.mutable_time()->set_nano(value.integer() * 1000);
    case Kind::kDuration:
      return out.set_day_time_interval(value.integer());
    default:
      throw Unsupported("a metric of type {} is not supported", ToString(type));
  }
}

}  // namespace bergy::connect
