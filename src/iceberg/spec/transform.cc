#include "iceberg/spec/transform.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/murmur3.h"
#include "base/text.h"

namespace bergy {
namespace {

using Form = Transform::Kind;
using Kind = Type::Kind;

// In the order of Transform::Kind.
constexpr auto kTransformNames = std::to_array<std::string_view>(
    {"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"});

bool IsNanoseconds(const Type& type) {
  return type.kind == Kind::kTimestampNs || type.kind == Kind::kTimestampTzNs;
}

bool IsTimestamp(const Type& type) {
  return type.kind == Kind::kTimestamp || type.kind == Kind::kTimestampTz || IsNanoseconds(type);
}

int64_t WithoutNanoseconds(const Literal& value, const Type& type) {
  return IsNanoseconds(type) ? FloorDiv<int64_t>(value.integer(), 1000) : value.integer();
}

[[noreturn]] void ThrowOverflow(const Transform& transform, const Literal& value,
                                const Type& type) {
  throw Invalid("{} of {} does not fit in type {}", ToString(transform), ToText(value, type),
                ToString(ResultType(transform, type)));
}

Literal Truncate(const Transform& transform, const Literal& value, const Type& type) {
  if (type.kind == Kind::kString) return Utf8Prefix(value.bytes(), transform.width);
  if (type.kind == Kind::kBinary) return std::string_view(value.bytes()).substr(0, transform.width);
  if (type.kind == Kind::kDecimal) {
    const Int128 result = value.unscaled() - FloorMod<Int128>(value.unscaled(), transform.width);
    if (result < 0 && result <= -PowerOfTen(type.width)) ThrowOverflow(transform, value, type);
    return result;
  }
  int64_t result = 0;
  if (__builtin_sub_overflow(value.integer(), FloorMod<int64_t>(value.integer(), transform.width),
                             &result) ||
      (type.kind == Kind::kInt && !std::in_range<int32_t>(result))) {
    ThrowOverflow(transform, value, type);
  }
  return result;
}

int64_t TimeUnit(const Transform& transform, const Literal& value, const Type& type) {
  const int64_t time = WithoutNanoseconds(value, type);
  if (transform.kind == Form::kHour) {
    const int64_t hours = FloorDiv(time, kMicrosPerHour);
    if (!std::in_range<int32_t>(hours)) ThrowOverflow(transform, value, type);
    return hours;
  }
  const int64_t days = type.kind == Kind::kDate ? time : FloorDiv(time, kMicrosPerDay);
  if (transform.kind == Form::kDay) return days;
  const CivilDate date = CivilFromDays(days);
  return transform.kind == Form::kYear ? date.year - 1970
                                       : (date.year - 1970) * 12 + date.month - 1;
}

}  // namespace

std::string ToString(const Transform& transform) {
  if (transform.kind == Form::kUnknown) return transform.unknown_name;
  const std::string_view name = kTransformNames[static_cast<size_t>(transform.kind)];
  return transform.width > 0 ? fmt::format("{}[{}]", name, transform.width) : std::string(name);
}

Transform ParseTransform(std::string_view name) {
  const size_t bracket = name.find('[');
  const auto* found = std::ranges::find(kTransformNames, Lower(name.substr(0, bracket)));
  const auto kind = static_cast<Transform::Kind>(found - kTransformNames.begin());
  if (kind == Form::kBucket || kind == Form::kTruncate) {
    if (bracket != std::string_view::npos && name.ends_with(']')) {
      const int64_t width =
          ParseInteger(name.substr(bracket + 1, name.size() - bracket - 2)).value_or(0);
      if (width > 0 && std::in_range<int32_t>(width)) return {kind, static_cast<int32_t>(width)};
    }
  } else if (kind != Form::kUnknown && bracket == std::string_view::npos) {
    return {kind};
  }
  return {Form::kUnknown, 0, std::string(name)};
}

bool CanTransform(const Transform& transform, const Type& source) {
  if (transform.kind == Form::kVoid) return true;
  if (source.is_nested() || source.kind >= Kind::kUnknown) return false;
  switch (transform.kind) {
    case Form::kIdentity:
      return true;
    case Form::kBucket:
      return source.kind != Kind::kBoolean && !source.is_floating();
    case Form::kTruncate:
      return source.kind == Kind::kInt || source.kind == Kind::kLong ||
             source.kind == Kind::kDecimal || source.kind == Kind::kString ||
             source.kind == Kind::kBinary;
    case Form::kHour:
      return IsTimestamp(source);
    default:
      return transform.is_temporal() && (source.kind == Kind::kDate || IsTimestamp(source));
  }
}

Type ResultType(const Transform& transform, const Type& source) {
  if (transform.kind == Form::kDay) return {Kind::kDate};
  if (transform.kind == Form::kBucket || transform.is_temporal()) return {Kind::kInt};
  return transform.kind == Form::kUnknown ? Type{Kind::kUnknown} : source;
}

Literal Apply(const Transform& transform, const Literal& value, const Type& source) {
  if (value.is_null()) return {};
  switch (transform.kind) {
    case Form::kIdentity:
      return value;
    case Form::kBucket:
      return (BucketHash(value, source) & std::numeric_limits<int32_t>::max()) % transform.width;
    case Form::kTruncate:
      return Truncate(transform, value, source);
    case Form::kVoid:
      return {};
    case Form::kUnknown:
      throw Unsupported("transform {} is not supported", transform.unknown_name);
    default:
      return TimeUnit(transform, value, source);
  }
}

int32_t BucketHash(const Literal& value, const Type& type) {
  if (const auto* bytes = value.If<std::string>()) return static_cast<int32_t>(Murmur3Hash(*bytes));
  return static_cast<int32_t>(Murmur3Hash(
      type.kind == Kind::kDecimal ? ShortestDecimalBytes(value.unscaled())
                                  : LittleEndianBytes(WithoutNanoseconds(value, type))));
}

std::string ToText(const Transform& transform, const Literal& value, const Type& result_type) {
  if (value.is_null()) return "null";
  switch (transform.kind) {
    case Form::kYear:
      return fmt::format("{:04}", 1970 + value.integer());
    case Form::kMonth:
      return fmt::format("{:04}-{:02}", 1970 + FloorDiv<int64_t>(value.integer(), 12),
                         FloorMod<int64_t>(value.integer(), 12) + 1);
    case Form::kHour:
      return fmt::format("{}-{:02}", FormatDate(FloorDiv<int64_t>(value.integer(), 24)),
                         FloorMod<int64_t>(value.integer(), 24));
    default:
      return ToText(value, result_type);
  }
}

}  // namespace bergy
