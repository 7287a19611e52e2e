#include "ingest/text/values.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/spec/sql_spelling.h"
#include "ingest/text/numbers.h"
#include "ingest/text/times.h"
#include "spark/types/cast.h"
#include "spark/types/times.h"
#include "spark/types/well_known_binary.h"

namespace bergy::ingest {
namespace {

using enum Type::Kind;
using spark::kNanosPerMicro;

Error NotA(std::string_view text, std::string_view what) {
  Error error = Invalid("{} is not {}", Shown(text), what);
  if (std::ranges::any_of(text, IsDigit) && !text.starts_with('#')) return error;
  return std::move(error).WithHint(
      fmt::format("if it stands for no value, say so with --null {}", Shown(text)));
}

Error DoesNotFit(std::string_view text, const Type& type) {
  return Invalid("{} does not fit exactly in type {}", Shown(text), SqlTypeName(type));
}

Number ChooseNumber(std::string_view text, const Convention& convention) {
  using enum DecimalMark;
  const DecimalMark mark = convention.mark.value_or(kPoint);
  const std::optional<Number> number = ReadNumber(text, mark);
  if (number && (convention.mark || !number->has_mark)) return *number;
  if (number && convention.trusts_points && text.find(',') == text.npos) return *number;
  const std::optional<Number> other = ReadNumber(text, mark == kPoint ? kComma : kPoint);
  if (!other && number) return *number;
  if (!other) throw NotA(text, "a number");
  throw(number ? Invalid("{} may have a decimal mark or a thousands separator", Shown(text))
               : Invalid("{} is not a number with a decimal {}", Shown(text),
                         mark == kPoint ? "point" : "comma"))
      .WithHint("say which mark the file has with --decimal point or --decimal comma");
}

Literal ReadNumeric(std::string_view text, const Type& type, const ValueRules& rules) {
  if (type.kind == kLong || type.kind == kInt) {
    const std::optional<int64_t> plain = ReadPlainInteger(text);
    if (plain && (type.kind == kLong || std::in_range<int32_t>(*plain))) return *plain;
  }
  if (const auto value = IsDigit(text.back()) ? std::nullopt : ReadNonFinite(text)) {
    if (!type.is_floating()) throw DoesNotFit(text, type);
    return *value;
  }
  const Number number = ChooseNumber(text, rules.convention);
  if (number.zero_led && !rules.drops_zeros) {
    throw Invalid("{} would lose its leading zeros in type {}", Shown(text), SqlTypeName(type))
        .WithHint("if it is a number and not a code, repeat the column's type in --types");
  }
  const Literal value = type.is_floating()      ? Literal(number.ToReal(type.kind == kFloat))
                        : type.kind == kDecimal ? Literal(number.ToDecimal(type.width, type.scale))
                                                : Literal(number.ToLong());
  if (value.is_null() || (type.kind == kInt && !std::in_range<int32_t>(value.integer())))
    throw DoesNotFit(text, type);
  return value;
}

// Excel starts its hundred years in 1930, and POSIX in 1969. Only where they agree is it evident.
void RequireCentury(std::string_view text, const Moment& moment, DateOrder order) {
  constexpr int kLastEvident = 2029;
  const int year = moment.Year(order);
  if (!moment.short_year || year <= kLastEvident) return;
  throw Invalid("{} may be in {} or {}", Shown(text), year - 100, year)
      .WithHint("give the earliest year that two digits stand for, as with --first-year 1930");
}

int64_t ChooseDay(std::string_view text, Moment moment, const ValueRules& rules) {
  const Convention& convention = rules.convention;
  if (rules.first_year) moment.first_year = static_cast<int>(*rules.first_year);
  std::optional<int64_t> chosen;
  DateOrder order{};
  for (size_t i = 0; i < kDateOrders.size() && !(chosen && moment.order); ++i) {
    const auto day = convention.orders[i] ? moment.Days(kDateOrders[i]) : std::nullopt;
    if (!day) continue;
    if (chosen && chosen != day) {
      throw Invalid("{} may be {} or {}", Shown(text), FormatDate(*chosen), FormatDate(*day))
          .WithHint("say which with --date-order dmy, mdy or ymd");
    }
    chosen = day;
    order = kDateOrders[i];
  }
  if (chosen && !rules.first_year) RequireCentury(text, moment, order);
  if (chosen) return *chosen;
  if (moment.order || convention.orders.all()) throw NotA(text, "a date");
  throw Invalid("{} is not a date in the order of day and month that the column has", Shown(text))
      .WithHint("see --date-order");
}

Literal ReadDateTime(std::string_view text, const Type& type, const ValueRules& rules,
                     const spark::Zone& zone) {
  const std::optional<Moment> moment = ReadMoment(text);
  if (!moment && (ReadNumber(text, DecimalMark::kPoint) || ReadNumber(text, DecimalMark::kComma))) {
    throw Invalid("{} is not a date, but a number", Shown(text))
        .WithHint(
            "a spreadsheet's serial numbers and seconds from 1970 are not read: save it as a date, "
            "such as 2026-03-04");
  }
  if (!moment) throw NotA(text, type.kind == kDate ? "a date" : "a timestamp");
  const int64_t day = ChooseDay(text, *moment, rules);
  const int64_t nanos = moment->nanos.value_or(0);
  const bool is_zoned = type.kind == kTimestampTz || type.kind == kTimestampTzNs;
  if (!is_zoned && moment->offset.value_or(0) != 0)
    throw Invalid("{} would lose its zone in type {}", Shown(text), SqlTypeName(type));
  if (type.kind == kDate) {
    if (nanos != 0) throw Invalid("{} would lose its time in type date", Shown(text));
    return day;
  }
  int64_t micros = day * kMicrosPerDay + nanos / kNanosPerMicro;
  if (is_zoned) micros = moment->offset ? micros - *moment->offset : zone.ToInstant(micros);
  const Int128 in_nanos = Int128{micros} * kNanosPerMicro + nanos % kNanosPerMicro;
  const bool keeps_nanos = type.kind == kTimestampNs || type.kind == kTimestampTzNs;
  if (keeps_nanos ? in_nanos <= -INT64_MAX || in_nanos >= INT64_MAX : nanos % kNanosPerMicro != 0)
    throw DoesNotFit(text, type);
  return keeps_nanos ? static_cast<int64_t>(in_nanos) : micros;
}

Literal ReadBytes(std::string_view text, const Type& type) {
  std::optional<std::string> bytes = FromHex(text);
  if (!bytes) throw NotA(text, "bytes in hex digits");
  if (type.kind == kFixed ? std::ssize(*bytes) != type.width
                          : type.kind != kBinary && !spark::IsWellKnownBinary(*bytes)) {
    throw DoesNotFit(text, type);
  }
  return *std::move(bytes);
}

}  // namespace

Literal ReadValue(std::string_view text, const Type& type, const ValueRules& rules,
                  const spark::Zone& zone) {
  text = Bare(text);
  if (text.empty()) return {};
  switch (type.kind) {
    case kInt:
    case kLong:
    case kFloat:
    case kDouble:
    case kDecimal:
      return ReadNumeric(text, type, rules);
    case kDate:
    case kTimestamp:
    case kTimestampTz:
    case kTimestampNs:
    case kTimestampTzNs:
      return ReadDateTime(text, type, rules, zone);
    case kTime: {
      const std::optional<int64_t> nanos = ReadTimeOfDay(text);
      if (!nanos) throw NotA(text, "a time");
      if (*nanos % kNanosPerMicro != 0) throw DoesNotFit(text, type);
      return *nanos / kNanosPerMicro;
    }
    case kBoolean:
    case kUuid: {
      const spark::DataType to{type.kind == kUuid ? spark::Kind::kUuid : spark::Kind::kBoolean};
      std::optional<Literal> value = spark::TryCast(text, {spark::Kind::kString}, to, zone);
      if (!value) throw NotA(text, type.kind == kUuid ? "a UUID" : "true or false");
      return *std::move(value);
    }
    case kFixed:
    case kBinary:
    case kGeometry:
    case kGeography:
      return ReadBytes(text, type);
    default:
      throw DoesNotFit(text, type);
  }
}

}  // namespace bergy::ingest
