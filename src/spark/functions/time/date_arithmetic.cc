#include <algorithm>
#include <array>
#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/types/cast.h"
#include "spark/types/date_pattern.h"
#include "spark/types/interval.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// The operands of + and - where one is a date, a timestamp or an interval.
template <int Sign>
void OperandTypes(Binding& call) {
  DataType& left = call.types[0];
  DataType& right = call.types[1];
  const auto is_point = [](const DataType& type) {
    return type.is_datetime() || type.kind == kString;
  };

  if (left.is_interval() && right.kind == kNull) right = left;
  if (right.is_interval() && left.kind == kNull) left = right;
  if (left.is_interval() && right.is_interval() && left.kind != kCalendar) {
    call.result = right = left = Widest(call.types);
    return;
  }
  if (Sign < 0 && !left.is_interval() && !right.is_interval() && !right.is_integral()) {
    right = left = Widest(call.types);
    if (left.is_nanoseconds()) throw call.Mismatch();
    call.result = IntervalOf(Unit::kDay, left.kind == kDate ? Unit::kDay : Unit::kSecond);
    return;
  }
  const bool is_swapped = Sign > 0 && (is_point(right) && !is_point(left));
  DataType& point = is_swapped ? right : left;
  DataType& step = is_swapped ? left : right;
  if (step.kind == kNull) step = IntervalOf(Unit::kDay, Unit::kSecond);
  const bool fits = step.is_integral()      ? point.kind == kDate
                    : point.kind == kString ? step.kind == kDuration || step.kind == kCalendar
                                            : point.is_datetime() && step.is_interval();
  if (!fits) throw call.Mismatch();
  const bool is_text = point.kind == kString;
  if (is_text || (point.kind == kDate && step.kind == kDuration && step.last != Unit::kDay))
    point = {kInstant};
  call.result = is_text ? DataType{kString} : point;
}

struct Span {
  int64_t months = 0;
  int64_t days = 0;
  int64_t micros = 0;
};

Span SpanOf(const Literal& value, const DataType& type, int sign) {
  const auto part = [&](const Literal& count) {
    return CheckedLong(Int128{count.integer()} * sign);
  };
  if (type.kind == kCalendar)
    return {part(value.list()[0]), part(value.list()[1]), part(value.list()[2])};
  if (type.kind == kMonths) return {part(value)};
  if (type.kind == kDuration) return {0, part(value) / kMicrosPerDay, part(value) % kMicrosPerDay};
  return {0, part(value)};
}

Literal Moved(const Call& call, size_t i, Span span) {
  if (call.types[i].kind != kDate)
    return MoveTimestamp(call.integer(i), call.types[i], call.zone, span.months, span.days,
                         span.micros);
  if (span.micros != 0)
    throw Invalid("a date cannot move by hours, minutes or seconds of this interval");
  return Checked(Int128{AddMonths(call.integer(i), span.months)} + span.days, call.types[i]);
}

int64_t Local(const Call& call, size_t i) {
  return LocalTime(call.integer(i), call.types[i], call.zone);
}

template <int Sign>
Literal Sum(Call& call) {
  if (call.types[0].is_interval() && call.types[1].is_interval())
    return Checked(call.integer(0) + Int128{call.integer(1)} * Sign, call.result);
  if (call.result.is_interval())
    return Checked(Int128{Local(call, 0)} - Local(call, 1), call.result);
  const size_t point = call.types[0].is_datetime() ? 0 : 1;
  return Cast(Moved(call, point, SpanOf(call.values[1 - point], call.types[1 - point], Sign)),
              call.types[point], call.result, call.zone);
}

void ScaledType(Binding& call) {
  call.result = call.result.kind == kMonths ? IntervalOf(Unit::kYear, Unit::kMonth)
                                            : IntervalOf(Unit::kDay, Unit::kSecond);
}

template <bool Divides>
Literal Scale(Call& call) {
  const size_t by = call.types[0].is_interval() ? 1 : 0;
  const int64_t amount = call.integer(1 - by);
  if (!call.types[by].is_floating()) {
    const Decimal factor = ExactValue(call.values[by], call.types[by]);
    return Checked(Divides ? Divide({amount}, factor, 0) : Multiply({amount}, factor, 0),
                   call.result);
  }
  if (Divides && call.real(by) == 0) throw DivisionByZero();
  const auto real = static_cast<double>(amount);
  const double rounded = std::round(Divides ? real / call.real(by) : real * call.real(by));
  return Checked(Cast(rounded, {kDouble}, {kLong}, call.zone).integer(), call.result);
}

Literal LastDay(Call& call) {
  const int64_t first = call.integer(0) - CivilFromDays(call.integer(0)).day + 1;
  return AddMonths(first, 1) - 1;
}

Literal NextDay(Call& call) {
  for (int64_t day = call.integer(0) + 1; day <= call.integer(0) + 7; ++day) {
    const std::string_view name = WeekdayName(Weekday(day));
    for (const size_t size : {size_t{2}, size_t{3}, name.size()}) {
      if (EqualsIgnoreCase(call.text(1), name.substr(0, size))) return day;
    }
  }
  throw Invalid("'{}' is not a day of the week", call.text(1));
}

int64_t MonthNumber(const CivilDate& date) { return date.year * 12 + date.month; }

// Whole for the same day of the month, or two last days. Otherwise a month has 31 days.
Literal MonthsBetween(Call& call) {
  std::array<CivilDate, 2> dates;
  std::array<int64_t, 2> seconds{};
  bool are_last = true;
  for (size_t i = 0; i < 2; ++i) {
    const int64_t days = FloorDiv(Local(call, i), kMicrosPerDay);
    dates[i] = CivilFromDays(days);
    are_last = are_last && CivilFromDays(days + 1).day == 1;
    const int64_t since_midnight = call.integer(i) - call.zone.ToInstant(days * kMicrosPerDay);
    seconds[i] = (dates[i].day * kMicrosPerDay + since_midnight) / kMicrosPerSecond;
  }
  const auto whole = static_cast<double>(MonthNumber(dates[0]) - MonthNumber(dates[1]));
  if (are_last || dates[0].day == dates[1].day) return whole;
  const double months = whole + static_cast<double>(seconds[0] - seconds[1]) / (31 * 86400);
  const bool rounds = call.size() < 3 || call.values[2].boolean();
  return rounds ? std::floor(months * 1e8 + 0.5) / 1e8 + 0.0 : months;
}

Span UnitNamed(std::string_view name) {
  const std::string word = Upper(name);
  if (word == "QUARTER") return {3};
  const Interval unit = ReadUnits("1 " + (word == "DAYOFYEAR" ? "DAY" : word));
  return SpanOf(unit.amount, unit.type, 1);
}

Literal AddUnits(Call& call) {
  const Span unit = call.Prepared(call.text(0), UnitNamed);
  const auto times = [&](int64_t size) { return CheckedLong(Int128{size} * call.integer(1)); };
  return Moved(
      call, 2,
      {Checked(times(unit.months), {kInt}).integer(), times(unit.days), times(unit.micros)});
}

// Counts whole units, on the session's clocks.
Literal CountUnits(Call& call) {
  const Span unit = call.Prepared(call.text(0), UnitNamed);
  const int64_t from = Local(call, 1);
  const int64_t to = Local(call, 2);
  if (unit.months == 0)
    return CheckedLong((Int128{to} - from) / (unit.days * kMicrosPerDay + unit.micros));
  const int64_t start = FloorDiv(from, kMicrosPerDay);
  const int64_t end = start + (to - from) / kMicrosPerDay;
  const auto packed = [](int64_t days) {
    const CivilDate date = CivilFromDays(days);
    return MonthNumber(date) * 32 + date.day;
  };
  return (packed(end) - packed(start)) / 32 / unit.months;
}

constexpr std::string_view kOperands = "W, any -> void; any, W -> void";
constexpr std::string_view kFactors = "L, N -> L; N, L -> L";
constexpr Nulls kTry = Nulls::kAlsoOnError;

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"+", kOperands, Sum<1>, "", OperandTypes<1>},
    {"-", kOperands, Sum<-1>, "", OperandTypes<-1>},
    {"try_add", kOperands, Sum<1>, "", OperandTypes<1>, kTry},
    {"try_subtract", kOperands, Sum<-1>, "", OperandTypes<-1>, kTry},
    {"*", kFactors, Scale<false>, "", ScaledType},
    {"/", "L, N -> L", Scale<true>, "", ScaledType},
    {"try_multiply", kFactors, Scale<false>, "", ScaledType, kTry},
    {"try_divide", "L, N -> L", Scale<true>, "", ScaledType, kTry},
    {"div", "L, L -> bigint", [](Call& call) { return Checked(Divide({call.integer(0)}, {call.integer(1)}, 0, Rounding::kDown), call.result); }},
    {"date_add dateadd", "date, I -> date", [](Call& call) { return Moved(call, 0, {0, call.integer(1)}); }},
    {"date_sub", "date, I -> date", [](Call& call) { return Moved(call, 0, SpanOf(call.values[1], call.types[1], -1)); }},
    {"add_months", "date, int -> date", [](Call& call) { return Moved(call, 0, {call.integer(1)}); }},
    {"datediff date_diff", "date, date -> int", nullptr, "-"},
    {"last_day", "date -> date", LastDay},
    {"next_day", "date, string -> date", NextDay},
    {"months_between", "timestamp, timestamp, boolean? -> double", MonthsBetween},
    {"timestampadd date_add dateadd", "string, bigint, D -> D", AddUnits},
    {"timestampdiff timediff datediff date_diff", "string, timestamp, timestamp -> bigint", CountUnits},
});
// clang-format on

}  // namespace

std::span<const Function> DateArithmetic() { return kFunctions; }

}  // namespace bergy::spark
