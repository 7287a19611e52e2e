#include "spark/types/data_type.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

struct Simple {
  Kind kind;
  std::string_view name;
  std::optional<Type::Kind> stored;
};

constexpr auto kSimple = std::to_array<Simple>({
    {kNull, "void", Type::Kind::kUnknown},
    {kBoolean, "boolean", Type::Kind::kBoolean},
    {kByte, "tinyint", Type::Kind::kInt},
    {kShort, "smallint", Type::Kind::kInt},
    {kInt, "int", Type::Kind::kInt},
    {kLong, "bigint", Type::Kind::kLong},
    {kFloat, "float", Type::Kind::kFloat},
    {kDouble, "double", Type::Kind::kDouble},
    {kString, "string", Type::Kind::kString},
    {kBinary, "binary", Type::Kind::kBinary},
    {kDate, "date", Type::Kind::kDate},
    {kLocal, "timestamp_ntz", Type::Kind::kTimestamp},
    {kInstant, "timestamp", Type::Kind::kTimestampTz},
    {kLocalNs, "timestamp_ns", Type::Kind::kTimestampNs},
    {kInstantNs, "timestamptz_ns", Type::Kind::kTimestampTzNs},
    {kTime, "time", Type::Kind::kTime},
    {kCalendar, "interval", std::nullopt},
    {kUuid, "uuid", Type::Kind::kUuid},
    {kVariant, "variant", Type::Kind::kVariant},
});

constexpr auto kUnits =
    std::to_array<std::string_view>({"year", "month", "day", "hour", "minute", "second"});

// When 38 digits are too few, those of the fraction give way.
DataType WiderDecimal(const DataType& a, const DataType& b) {
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  const int scale = std::min(std::max(a.scale, b.scale), kMostDigits - whole);
  return DecimalOf(whole + scale, scale);
}

DataType WiderNumber(const DataType& a, const DataType& b) {
  if (a.is_floating() || b.is_floating()) return {kDouble};
  if (a.kind == kDecimal || b.kind == kDecimal) return WiderDecimal(AsDecimal(a), AsDecimal(b));
  return {std::max(a.kind, b.kind)};
}

std::optional<DataType> WiderNested(DataType a, const DataType& b) {
  if (a.children.size() != b.children.size()) return std::nullopt;
  for (size_t i = 0; i < a.children.size(); ++i) {
    std::optional<DataType> child = Wider(a.children[i], b.children[i]);
    if (!child) return std::nullopt;
    a.children[i] = *std::move(child);
  }
  return a;
}

bool AllChildren(const DataType& from, const DataType& to,
                 bool (*test)(const DataType&, const DataType&)) {
  return from.kind == to.kind && std::ranges::equal(from.children, to.children, test);
}

bool FitsVariant(const DataType& type) {
  return !type.is_interval() && type.kind != kSpatial && type.kind != kMap &&
         type.kind != kStruct && std::ranges::all_of(type.children, FitsVariant);
}

bool ComesFromVariant(const DataType& type) {
  if (type.kind == kMap && type.children[0].kind != kString) return false;
  return !type.is_interval() && type.kind != kSpatial &&
         std::ranges::all_of(type.children, ComesFromVariant);
}

}  // namespace

DataType DecimalOf(int precision, int scale) {
  return {kDecimal, std::min(precision, kMostDigits), std::min(scale, kMostDigits)};
}

DataType IntervalOf(Unit first, Unit last) {
  return {.kind = first <= Unit::kMonth ? kMonths : kDuration, .first = first, .last = last};
}

DataType ArrayOf(DataType element) { return {.kind = kArray, .children = {std::move(element)}}; }

DataType MapOf(DataType key, DataType value) {
  return {.kind = kMap, .children = {std::move(key), std::move(value)}};
}

DataType StructOf(std::vector<std::string> names, std::vector<DataType> fields) {
  return {.kind = kStruct, .children = std::move(fields), .names = std::move(names)};
}

std::string_view ToString(Unit unit) { return kUnits[static_cast<size_t>(unit)]; }

std::string ToString(const DataType& type) {
  if (type.kind == kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.kind == kTime) return fmt::format("time({})", type.precision);
  if (type.kind == kSpatial) return type.names[0];
  if (type.kind == kMonths || type.kind == kDuration) {
    const std::string start = fmt::format("interval {}", ToString(type.first));
    return type.first == type.last ? start : fmt::format("{} to {}", start, ToString(type.last));
  }
  if (!type.is_nested())
    return std::string(std::ranges::find(kSimple, type.kind, &Simple::kind)->name);
  std::vector<std::string> members;
  for (size_t i = 0; i < type.children.size(); ++i)
    members.push_back((type.kind == kStruct ? type.names[i] + ':' : "") +
                      ToString(type.children[i]));
  const char* name = type.kind == kArray ? "array" : type.kind == kMap ? "map" : "struct";
  return fmt::format("{}<{}>", name, Join(members, ","));
}

std::optional<DataType> SimpleTypeNamed(std::string_view name) {
  if (const auto* found = std::ranges::find(kSimple, name, &Simple::name); found != kSimple.end())
    return found->kind == kTime ? TimeOf() : DataType{found->kind};
  if (name.starts_with("time(")) return TimeOf(name[5] - '0');
  if (name.starts_with("geo")) return DataType{.kind = kSpatial, .names = {std::string(name)}};
  if (!name.starts_with("interval ")) return std::nullopt;
  const std::vector<std::string> words = Split(name, ' ');
  const auto unit = [](const std::string& word) {
    return static_cast<Unit>(std::ranges::find(kUnits, word) - kUnits.begin());
  };
  return IntervalOf(unit(words[1]), unit(words.back()));
}

std::optional<Type> ToTableType(const DataType& type) {
  if (type.kind == kDecimal) return DecimalType(type.precision, type.scale);
  const auto* found = std::ranges::find(kSimple, type.kind, &Simple::kind);
  if (found == kSimple.end() || !found->stored) return std::nullopt;
  return Type{*found->stored};
}

DataType AsDecimal(const DataType& type) {
  switch (type.kind) {
    case kByte:
      return DecimalOf(3, 0);
    case kShort:
      return DecimalOf(5, 0);
    case kInt:
      return DecimalOf(10, 0);
    case kLong:
      return DecimalOf(20, 0);
    case kFloat:
      return DecimalOf(14, 7);
    case kDouble:
      return DecimalOf(30, 15);
    case kDecimal:
      return type;
    default:
      return DecimalOf(kMostDigits, 18);
  }
}

std::optional<DataType> Wider(const DataType& a, const DataType& b) {
  if (a == b || b.kind == kNull) return a;
  if (a.kind == kNull) return b;
  if (a.is_numeric() && b.is_numeric()) return WiderNumber(a, b);
  if (a.is_datetime() && b.is_datetime()) {
    const bool zoned = a.is_zoned() || b.is_zoned();
    if (a.is_nanoseconds() || b.is_nanoseconds()) return DataType{zoned ? kInstantNs : kLocalNs};
    return DataType{zoned ? kInstant : kLocal};
  }
  if (a.kind == kTime && b.kind == kTime) return TimeOf(std::max(a.precision, b.precision));
  if (a.kind == b.kind && a.is_interval())
    return IntervalOf(std::min(a.first, b.first), std::max(a.last, b.last));
  if (a.kind == b.kind && a.is_nested()) return WiderNested(a, b);
  if (a.kind != kString && b.kind != kString) return std::nullopt;
  const DataType& other = a.kind == kString ? b : a;
  if (other.is_numeric()) return DataType{other.is_integral() ? kLong : kDouble};
  if (other.kind == kTime) return TimeOf();
  if (other.is_interval() || other.is_nested() || other.kind == kSpatial) return std::nullopt;
  return other;
}

DataType Widest(const std::vector<DataType>& types) {
  DataType common;
  for (const DataType& type : types) {
    std::optional<DataType> wider = Wider(common, type);
    if (!wider)
      throw Invalid("type {} cannot be mixed with {}", ToString(common), ToString(type))
          .As("DATATYPE_MISMATCH.DATA_DIFF_TYPES");
    common = *std::move(wider);
  }
  return common;
}

bool CanCast(const DataType& from, const DataType& to) {
  if (from == to || from.kind == kNull || to.kind == kString) return true;
  if (to.kind == kVariant) return FitsVariant(from);
  if (from.kind == kVariant) return ComesFromVariant(to);
  if (from.is_nested() || to.is_nested()) return AllChildren(from, to, CanCast);
  if (from.kind == kString) return to.kind != kNull && to.kind != kSpatial;
  const auto between = [&](auto one, auto other) {
    return (one(from) && other(to)) || (other(from) && one(to));
  };
  const auto is = [](Kind kind) { return [kind](const DataType& t) { return t.kind == kind; }; };
  const auto numeric = [](const DataType& type) { return type.is_numeric(); };
  const auto exact = [](const DataType& type) { return type.is_numeric() && !type.is_floating(); };
  return CanCoerce(from, to) || between(numeric, is(kBoolean)) || between(numeric, is(kInstant)) ||
         between(exact, is(kMonths)) || between(exact, is(kDuration)) ||
         between(is(kBinary), is(kSpatial)) || between(is(kBinary), is(kUuid)) ||
         (from.kind == kTime && exact(to));
}

bool CanCoerce(const DataType& from, const DataType& to) {
  if (from == to || from.kind == kNull) return true;
  if (from.is_nested() || to.is_nested()) return AllChildren(from, to, CanCoerce);
  if (from.kind == kString || to.kind == kString) {
    const Kind other = from.kind == kString ? to.kind : from.kind;
    return other != kNull && other != kSpatial && other != kVariant;
  }
  return (from.is_numeric() && to.is_numeric()) || (from.is_datetime() && to.is_datetime()) ||
         ((from.is_interval() || from.kind == kTime) && from.kind == to.kind);
}

}  // namespace bergy::spark
