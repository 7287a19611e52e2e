#include "spark/types/times.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/scanner.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

bool TakeSeparator(Scanner& in) {
  return (in.rest.starts_with(' ') || in.rest.starts_with('T')) && !in.Take(1).empty();
}

std::optional<int64_t> InUnitsOf(const DataType& type, Int128 micros, int64_t nanos) {
  const Int128 value = type.is_nanoseconds() ? micros * kNanosPerMicro + nanos : micros;
  // The two ends of the range stand for infinity in the engine.
  if (value >= INT64_MAX || value <= -INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(value);
}

std::pair<int64_t, int64_t> MicrosAndNanos(int64_t value, const DataType& type) {
  if (!type.is_nanoseconds()) return {value, 0};
  return {FloorDiv(value, kNanosPerMicro), FloorMod(value, kNanosPerMicro)};
}

constexpr int64_t kFarthestDay = INT64_MAX / kMicrosPerDay - 2;

}  // namespace

int64_t TruncateTime(int64_t micros, const DataType& type) {
  if (type.precision == kMicroDigits) return micros;
  return micros - micros % static_cast<int64_t>(PowerOfTen(kMicroDigits - type.precision));
}

std::optional<int64_t> ReadDate(std::string_view text) {
  Scanner in{TrimAll(text)};
  std::optional<int64_t> days = TakeIsoDate(in, 7);
  return in.done() || TakeSeparator(in) ? days : std::nullopt;
}

std::optional<int64_t> ReadTime(std::string_view text) {
  constexpr int64_t kHalfDay = 12 * kMicrosPerHour;
  Scanner in{TrimAll(text)};
  if (in.rest.starts_with('T')) in.Take(1);
  const auto is_of_clock = [](char c) { return (c >= '0' && c <= ':') || c == '.'; };
  std::optional<int64_t> time =
      ParseTime(in.Take(std::ranges::find_if_not(in.rest, is_of_clock) - in.rest.begin()));
  if (!time || in.done()) return time;
  in.While(" \t");
  const bool is_afternoon = in.Accept("PM");
  if (!(is_afternoon || in.Accept("AM")) || !in.done() || *time < kMicrosPerHour ||
      *time >= kHalfDay + kMicrosPerHour) {
    return std::nullopt;
  }
  return *time % kHalfDay + (is_afternoon ? kHalfDay : 0);
}

std::optional<int64_t> ReadTimestamp(std::string_view text, const DataType& type,
                                     const Zone& zone) {
  Scanner in{TrimAll(text)};
  const bool is_today =
      in.rest.starts_with('T') || in.rest.substr(in.CountDigits()).starts_with(':');
  std::optional<int64_t> days = is_today ? 0 : TakeIsoDate(in, 6);
  const bool has_time = TakeSeparator(in) || is_today;
  if (!days || std::abs(*days) > kFarthestDay || (!has_time && !in.done())) return std::nullopt;
  std::optional<int64_t> time = has_time ? TakeIsoTime(in) : 0;
  if (!time || (is_today && !type.is_zoned())) return std::nullopt;
  const int64_t nanos = in.Accept(".") ? in.Billionths() : 0;
  const std::optional<Zone> given = in.done() ? std::nullopt : Zone::Find(Trim(in.rest));
  if (!in.done() && !given) return std::nullopt;
  const Zone& place = given ? *given : zone;
  if (is_today) days = FloorDiv(place.ToLocal(NowMillis() * 1000), kMicrosPerDay);
  const int64_t local = *days * kMicrosPerDay + *time + nanos / kNanosPerMicro;
  return InUnitsOf(type, type.is_zoned() ? place.ToInstant(local) : local, nanos % kNanosPerMicro);
}

std::optional<int64_t> ReadSpecialTime(std::string_view text, const DataType& type,
                                       const Zone& zone, int64_t now) {
  if (!type.is_datetime()) return std::nullopt;
  Scanner in{TrimAll(text)};
  if (EqualsIgnoreCase(in.rest, "now")) return ConvertTime(now, {kInstant}, type, zone);
  // A zone may follow the others, and Spark ignores it.
  const auto is = [&](std::string_view word) {
    Scanner after = in;
    return after.Accept(word) && (after.done() || Zone::Find(Trim(after.rest)));
  };
  if (is("epoch")) return 0;
  for (const auto& [word, days] : {std::pair{"yesterday", -1}, {"today", 0}, {"tomorrow", 1}}) {
    if (is(word))
      return ConvertTime(FloorDiv(zone.ToLocal(now), kMicrosPerDay) + days, {kDate}, type, zone);
  }
  return std::nullopt;
}

int64_t LocalTime(int64_t value, const DataType& type, const Zone& zone) {
  if (type.kind == kDate) return CheckedLong(Int128{value} * kMicrosPerDay);
  const int64_t micros = MicrosAndNanos(value, type).first;
  return type.is_zoned() ? zone.ToLocal(micros) : micros;
}

std::optional<int64_t> ConvertTime(int64_t value, const DataType& from, const DataType& to,
                                   const Zone& zone) {
  if (from.kind == kDate && std::abs(value) > kFarthestDay) return std::nullopt;
  const auto [micros, nanos] = MicrosAndNanos(value, from);
  if (from.is_zoned() && to.is_zoned()) return InUnitsOf(to, micros, nanos);
  // The last instants have a date, though their local time may be out of range.
  if (from.is_zoned() && to.kind == kDate) {
    return FloorDiv(micros, kMicrosPerDay) +
           FloorDiv(FloorMod(micros, kMicrosPerDay) + zone.OffsetAt(micros), kMicrosPerDay);
  }
  const int64_t local = LocalTime(value, from, zone);
  if (to.kind == kDate) return FloorDiv(local, kMicrosPerDay);
  return InUnitsOf(to, to.is_zoned() ? zone.ToInstant(local) : local, nanos);
}

int64_t AddMonths(int64_t days, int64_t months) {
  constexpr unsigned kInEveryMonth = 28;
  if (months == 0) return days;
  const CivilDate date = CivilFromDays(days);
  const int64_t count = date.year * 12 + date.month - 1 + months;
  const auto first_of = [](int64_t month) {
    return DaysFromCivil(
        {FloorDiv<int64_t>(month, 12), static_cast<unsigned>(FloorMod<int64_t>(month, 12) + 1)});
  };
  const int64_t same_day = first_of(count) + date.day - 1;
  return date.day <= kInEveryMonth ? same_day : std::min(same_day, first_of(count + 1) - 1);
}

int64_t MoveTimestamp(int64_t value, const DataType& type, const Zone& zone, int64_t months,
                      int64_t days, int64_t micros) {
  auto [time, nanos] = MicrosAndNanos(value, type);
  const auto step = [&](int64_t month_count, int64_t day_count) {
    if (month_count == 0 && day_count == 0) return;
    const int64_t offset = type.is_zoned() ? zone.OffsetAt(time) : 0;
    const int64_t local = CheckedLong(Int128{time} + offset);
    const Int128 day = Int128{AddMonths(FloorDiv(local, kMicrosPerDay), month_count)} + day_count;
    time = CheckedLong(day * kMicrosPerDay + FloorMod(local, kMicrosPerDay));
    if (type.is_zoned()) time = zone.ToInstant(time, offset);
  };
  step(months, 0);
  step(0, days);
  std::optional<int64_t> moved = InUnitsOf(type, Int128{time} + micros, nanos);
  return moved ? *moved : Checked(std::nullopt, type).integer();
}

}  // namespace bergy::spark
