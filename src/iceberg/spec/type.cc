#include "iceberg/spec/type.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/decimal_text.h"
#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

using enum Type::Kind;

// In the order of Type::Kind.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"boolean",        "int",     "long",      "float",       "double",   "decimal",
     "date",           "time",    "timestamp", "timestamptz", "string",   "uuid",
     "fixed",          "binary",  "struct",    "list",        "map",      "timestamp_ns",
     "timestamptz_ns", "unknown", "variant",   "geometry",    "geography"});
static_assert(kTypeNames.size() == static_cast<size_t>(kGeography) + 1);

// The numbers in "(9, 2)" or "[16]".
std::vector<int64_t> Numbers(std::string_view bracketed) {
  std::vector<int64_t> numbers;
  if (bracketed.size() < 3 || bracketed.back() != (bracketed[0] == '(' ? ')' : ']')) return numbers;
  for (const std::string& part : Split(bracketed.substr(1, bracketed.size() - 2), ',')) {
    numbers.push_back(ParseInteger(Trim(part)).value_or(-1));
  }
  return numbers;
}

}  // namespace

bool Type::operator==(const Type& other) const = default;

Type DecimalType(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) {
    throw Invalid("decimal({}, {}) is not a valid type", precision, scale)
        .WithHint("the precision is 1 to 38, and the scale is 0 to the precision");
  }
  return {kDecimal, static_cast<int32_t>(precision), static_cast<int32_t>(scale)};
}

Type FixedType(int64_t length) {
  if (length < 1 || length > std::numeric_limits<int32_t>::max()) {
    throw Invalid("fixed[{}] is not a valid type: the length must be positive", length);
  }
  return {kFixed, static_cast<int32_t>(length)};
}

Type StructType(std::vector<Field> fields) {
  return {.kind = kStruct, .fields = std::move(fields)};
}

Type ListType(Type element) {
  return {.kind = kList, .fields = {{.name = "element", .type = std::move(element)}}};
}

Type MapType(Type key, Type value) {
  return {.kind = kMap,
          .fields = {{.name = "key", .type = std::move(key), .required = true},
                     {.name = "value", .type = std::move(value)}}};
}

std::string ToString(const Type& type) {
  const std::string name(kTypeNames[static_cast<size_t>(type.kind)]);
  if (type.kind == kDecimal) return fmt::format("decimal({}, {})", type.width, type.scale);
  if (type.kind == kFixed) return fmt::format("fixed[{}]", type.width);
  if (!type.is_nested()) return name + type.parameters;
  std::vector<std::string> members;
  members.reserve(type.fields.size());
  for (const Field& field : type.fields) {
    members.push_back((type.kind == kStruct ? field.name + ": " : "") + ToString(field.type));
  }
  return fmt::format("{}<{}>", name, Join(members, ", "));
}

Type ParseTypeName(std::string_view name) {
  const size_t bracket = std::min(name.find_first_of("(["), name.size());
  const std::string_view rest = name.substr(bracket);
  const auto* found = std::ranges::find(kTypeNames, Lower(Trim(name.substr(0, bracket))));
  if (found != kTypeNames.end()) {
    Type type{static_cast<Type::Kind>(found - kTypeNames.begin())};
    const std::vector<int64_t> numbers = Numbers(rest);
    if (type.kind == kDecimal) {
      if (numbers.size() == 2) return DecimalType(numbers[0], numbers[1]);
    } else if (type.kind == kFixed) {
      if (numbers.size() == 1) return FixedType(numbers[0]);
    } else if (type.kind == kGeometry || type.kind == kGeography ||
               (rest.empty() && !type.is_nested())) {
      type.parameters = rest;
      return type;
    }
  }
  throw Unsupported("unknown type {}", name);
}

bool CanPromote(const Type& from, const Type& to, int format_version) {
  switch (from.kind) {
    case kInt:
      return to.kind == kLong;
    case kFloat:
      return to.kind == kDouble;
    case kDecimal:
      return to.kind == kDecimal && to.scale == from.scale && to.width > from.width;
    case kDate:
      return format_version >= 3 && (to.kind == kTimestamp || to.kind == kTimestampNs);
    default:
      return from.kind == kUnknown;
  }
}

}  // namespace bergy
