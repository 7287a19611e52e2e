#include "spark/types/cast.h"

#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "spark/types/interval.h"
#include "spark/types/numbers.h"
#include "spark/types/rounding.h"
#include "spark/types/times.h"
#include "spark/types/variants.h"
#include "spark/types/well_known_binary.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Result = std::optional<Literal>;

constexpr size_t kUuidSize = 16;

template <typename T>
Result Given(const std::optional<T>& value) {
  return value ? Result(Literal(*value)) : std::nullopt;
}

Result ReadBoolean(std::string_view text) {
  for (const std::string_view word : {"t", "true", "y", "yes", "1"}) {
    if (EqualsIgnoreCase(text, word)) return Literal(true);
  }
  for (const std::string_view word : {"f", "false", "n", "no", "0"}) {
    if (EqualsIgnoreCase(text, word)) return Literal(false);
  }
  return std::nullopt;
}

Result ReadUuid(std::string text) {
  std::erase(text, '-');
  return text.size() == 2 * kUuidSize ? Given(FromHex(text)) : std::nullopt;
}

Result FromText(const std::string& whole, const DataType& to, const Zone& zone) {
  const std::string_view text = TrimAll(whole);
  if (to.is_integral()) return Fitted(ParseInteger(text), to);
  if (to.is_floating()) return Given(ReadReal(text, to.kind == kFloat));
  switch (to.kind) {
    case kBoolean:
      return ReadBoolean(text);
    case kDecimal:
      return Fitted(ReadDecimal(text, to.scale), to);
    case kBinary:
      return Literal(whole);
    case kDate:
      return Given(ReadDate(text));
    case kTime:
      if (const auto time = ReadTime(text)) return Literal(TruncateTime(*time, to));
      return std::nullopt;
    case kUuid:
      return ReadUuid(std::string(text));
    case kMonths:
    case kDuration:
      return Given(ReadInterval(text, to));
    case kCalendar:  // Spark makes NULL of bad text, even in ANSI mode.
      return ReadCalendarInterval(text).value_or(Literal());
    default:
      return Given(ReadTimestamp(text, to, zone));
  }
}

Result FromExact(Decimal value, const DataType& to) {
  if (to.kind == kBoolean) return Literal(value.unscaled != 0);
  if (to.is_floating()) return Literal(ToReal(value, to.kind == kFloat));
  if (to.kind == kDecimal) return Fitted(Rescale(value, to.scale), to);
  if (to.is_interval()) return Fitted(Multiply(value, {UnitSize(to.last)}, 0), to);
  return Fitted(Rescale(value, to.kind == kInstant ? kMicroDigits : 0, Rounding::kDown), to);
}

Result FromReal(double value, const DataType& to) {
  if (to.kind == kBoolean) return Literal(value != 0);
  if (to.is_floating())
    return Literal(to.kind == kFloat ? double{static_cast<float>(value)} : value);
  if (to.kind == kDecimal)
    return std::isfinite(value) ? FromExact(ShortestDecimal(value), to) : Result(Literal());
  if (to.kind == kInstant) value *= kMicrosPerSecond;
  return Fitted(WholePartOf(value), to);
}

Result FromInstant(int64_t micros, const DataType& to) {
  if (to.is_integral()) return Fitted(FloorDiv(micros, kMicrosPerSecond), to);
  return FromReal(static_cast<double>(micros) / kMicrosPerSecond, to);
}

Result FromInterval(int64_t amount, const DataType& from, const DataType& to) {
  if (to.is_interval())
    return Literal(to.last == Unit::kSecond ? amount : amount - amount % UnitSize(to.last));
  return FromExact(from.last == Unit::kSecond ? Decimal{amount, kMicroDigits}
                                              : Decimal{amount / UnitSize(from.last)},
                   to);
}

Result FromNested(const Literal::List& values, const DataType& from, const DataType& to,
                  const Zone& zone) {
  Literal::List converted;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t child = i % from.children.size();
    Result item = TryCast(values[i], from.children[child], to.children[child], zone);
    if (!item) return std::nullopt;
    converted.push_back(*std::move(item));
  }
  return Literal(std::move(converted));
}

std::string NestedText(const Literal::List& values, const DataType& type, const Zone& zone) {
  std::string text = type.kind == kArray ? "[" : "{";
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) text += type.kind == kMap && i % 2 == 1 ? " -> " : ", ";
    const DataType& child = type.children[i % type.children.size()];
    text += values[i].is_null() ? "null" : ToText(values[i], child, zone);
  }
  return text + (type.kind == kArray ? ']' : '}');
}

std::string TimestampText(int64_t value, const DataType& type, const Zone& zone) {
  const int64_t local = LocalTime(value, type, zone);
  const int64_t nanos = type.is_nanoseconds() ? FloorMod(value, kNanosPerMicro) : 0;
  if (nanos == 0) return FormatTimestamp(local, ' ');
  const int64_t micros = FloorMod(local, kMicrosPerSecond);
  const std::string text =
      fmt::format("{}.{:06}{:03}", FormatTimestamp(local - micros, ' '), micros, nanos);
  return text.substr(0, text.find_last_not_of('0') + 1);
}

std::string_view ConditionOfFailure(const Literal& value, const DataType& from,
                                    const DataType& to) {
  constexpr std::string_view kMalformed = "CAST_INVALID_INPUT";
  constexpr std::string_view kTooManyDigits = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION";
  if (from.kind == kVariant) return "INVALID_VARIANT_CAST";
  if (from.kind == kString) {
    if (to.is_interval()) return ConditionOfBadFields(to);
    const std::optional<double> real = ReadReal(TrimAll(value.bytes()));
    const bool is_large = to.kind == kDecimal && real && std::isfinite(*real) &&
                          std::abs(*real) >= std::pow(10, to.precision - to.scale) - 0.5;
    return is_large ? kTooManyDigits : kMalformed;
  }
  if (from.kind == kBinary ||
      (from.is_floating() && to.kind == kInstant && !std::isfinite(value.real()))) {
    return kMalformed;
  }
  return to.kind == kDecimal ? kTooManyDigits : "CAST_OVERFLOW";
}

}  // namespace

std::string ToText(const Literal& value, const DataType& type, const Zone& zone) {
  if (type.is_nested()) return NestedText(value.list(), type, zone);
  if (type.is_interval()) return FormatInterval(value, type);
  if (type.is_datetime() && type.kind != kDate) return TimestampText(value.integer(), type, zone);
  if (type.kind == kVariant) return ToJsonText(DecodeVariant(value.bytes()), zone);
  if (type.kind == kSpatial) return ToHex(value.bytes());
  if (type.kind == kString || type.kind == kBinary) return value.bytes();
  return bergy::ToText(value, *ToTableType(type));
}

std::optional<Literal> TryCast(const Literal& value, const DataType& from, const DataType& to,
                               const Zone& zone) {
  if (value.is_null() || from == to) return value;
  if (from.kind == kVariant) return FromVariant(DecodeVariant(value.bytes()), to, zone);
  if (to.kind == kVariant) return Literal(EncodeVariant(ToVariant(value, from)));
  if (to.kind == kString) {
    std::string text = ToText(value, from, zone);
    if ((from.kind == kBinary || from.is_nested()) && !IsUtf8(text))
      throw Unsupported("X'{}' is not valid UTF-8, as a string must be", ToHex(text.substr(0, 40)));
    return Literal(std::move(text));
  }
  if (from.kind == kString) return FromText(value.bytes(), to, zone);
  if (from.kind == kBoolean) return FromExact({value.boolean() ? 1 : 0}, to);
  if (from.is_floating()) return FromReal(value.real(), to);
  if (from.is_numeric()) return FromExact(ExactValue(value, from), to);
  if (from.is_nested()) return FromNested(value.list(), from, to, zone);
  if (from.is_interval()) return FromInterval(value.integer(), from, to);
  if (from.kind == kTime) {
    return to.kind == kTime ? Result(Literal(TruncateTime(value.integer(), to)))
                            : FromExact({value.integer(), kMicroDigits}, to);
  }
  if (to.is_datetime()) return Given(ConvertTime(value.integer(), from, to, zone));
  if (from.kind == kInstant) return FromInstant(value.integer(), to);
  const bool is_sound = to.kind == kSpatial ? IsWellKnownBinary(value.bytes())
                                            : to.kind != kUuid || value.bytes().size() == kUuidSize;
  return is_sound ? Result(value) : std::nullopt;
}

Literal Cast(const Literal& value, const DataType& from, const DataType& to, const Zone& zone) {
  if (Result result = TryCast(value, from, to, zone)) return *std::move(result);
  // The error is that of the first part that fails.
  for (size_t i = 0; from.is_nested() && to.is_nested() && i < value.list().size(); ++i) {
    const size_t child = i % from.children.size();
    Cast(value.list()[i], from.children[child], to.children[child], zone);
  }
  constexpr size_t kLongestShown = 200;
  const std::string text = from.kind == kBinary ? ToHex(value.bytes()) : ToText(value, from, zone);
  const std::string_view shown = Utf8Prefix(text, kLongestShown);
  const std::string_view condition = ConditionOfFailure(value, from, to);
  if (from.kind == kString || from.kind == kBinary || from.kind == kVariant)
    throw Invalid("'{}' is not a valid {}", shown, ToString(to)).As(condition);
  throw Invalid("{} is out of range for {}", shown, ToString(to)).As(condition);
}

}  // namespace bergy::spark
