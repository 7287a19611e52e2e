#include <algorithm>
#include <array>
#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/cast.h"
#include "spark/types/date_pattern.h"
#include "spark/types/interval.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// Spark makes a call of a function of some operators, and the others have conditions of their own.
Error BadOperands(const Binding& call, int sign) {
  const DataType& left = call.given[0].type;
  const DataType& right = call.given[1].type;
  const auto moves = [](const DataType& type) {
    return type.kind == kDuration || type.kind == kCalendar;
  };
  const bool is_call =
      moves(right) || (sign > 0 ? moves(left) || left.kind == kDate || right.kind == kDate
                                : left.is_datetime() || right.is_datetime());
  if (is_call) return call.Mismatch();
  return call.Mismatch().As(Wider(left, right) ? "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"
                                               : "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES");
}

// The operands of + and - where one is a TIME.
void TimeOperandTypes(Binding& call, int sign) {
  const size_t place = call.types[0].kind == kTime || sign < 0 ? 0 : 1;
  DataType& time = call.types[place];
  DataType& other = call.types[1 - place];
  if (sign < 0 && other.kind != kDuration) {
    if (!CanCoerce(time, TimeOf()) || !CanCoerce(other, TimeOf())) throw BadOperands(call, sign);
    time = other = TimeOf();
    call.result = IntervalOf(Unit::kHour, Unit::kSecond);
    return;
  }
  if (other.kind == kNull) other = IntervalOf(Unit::kDay, Unit::kSecond);
  if (other.kind != kDuration) throw BadOperands(call, sign);
  call.result = other.last == Unit::kSecond ? TimeOf() : time;
}

// The operands of + and - where one is a date, a time, a timestamp or an interval.
template <int Sign>
void OperandTypes(Binding& call) {
  DataType& left = call.types[0];
  DataType& right = call.types[1];
  const auto is_point = [](const DataType& type) {
    return type.is_datetime() || type.kind == kString;
  };
  const auto widen = [&] {
    const std::optional<DataType> wider = Wider(left, right);
    if (!wider) throw BadOperands(call, Sign);
    call.result = right = left = *wider;
  };

  if (left.kind == kTime || right.kind == kTime) return TimeOperandTypes(call, Sign);
  if (left.is_interval() && right.kind == kNull) right = left;
  if (right.is_interval() && left.kind == kNull) left = right;
  if (left.is_interval() && right.is_interval()) return widen();
  if (Sign < 0 && !left.is_interval() && !right.is_interval() && !right.is_integral()) {
    widen();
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
  if (!fits) throw BadOperands(call, Sign);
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

int64_t MoveTime(int64_t time, Span span) {
  const Int128 moved = Int128{span.days} * kMicrosPerDay + span.micros + time;
  if (moved >= 0 && moved < kMicrosPerDay) return static_cast<int64_t>(moved);
  throw Invalid("overflow: the interval moves the time {} into another day", FormatTime(time))
      .As("DATETIME_OVERFLOW");
}

Literal Moved(const Call& call, size_t i, Span span) {
  if (call.types[i].kind == kTime) return MoveTime(call.integer(i), span);
  if (call.types[i].kind != kDate)
    return MoveTimestamp(call.integer(i), call.types[i], call.zone, span.months, span.days,
                         span.micros);
  if (span.micros != 0)
    throw Invalid("a date cannot move by hours, minutes or seconds of this interval")
        .As("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION");
  return Checked(Int128{AddMonths(call.integer(i), span.months)} + span.days, call.types[i]);
}

int64_t Local(const Call& call, size_t i) {
  return LocalTime(call.integer(i), call.types[i], call.zone);
}

Literal CheckedInterval(std::optional<Int128> amount, const DataType& type) {
  if (std::optional<Literal> result = Fitted(amount, type)) return *std::move(result);
  throw Invalid("overflow: a result does not fit in {}", ToString(type))
      .As("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION");
}

Literal CalendarInterval(Int128 months, Int128 days, Int128 micros) {
  return Literal(
      Literal::List{Checked(months, {kInt}), Checked(days, {kInt}), CheckedLong(micros)});
}

template <int Sign>
Literal Sum(Call& call) {
  if (call.result.kind == kCalendar) {
    const auto part = [&](size_t i) {
      return call.list(0)[i].integer() + Int128{call.list(1)[i].integer()} * Sign;
    };
    return CalendarInterval(part(0), part(1), part(2));
  }
  if (call.types[0].is_interval() && call.types[1].is_interval())
    return CheckedInterval(call.integer(0) + Int128{call.integer(1)} * Sign, call.result);
  if (call.result.is_interval())
    return Checked(Int128{Local(call, 0)} - Local(call, 1), call.result);
  const size_t point = call.types[0].is_datetime() || call.types[0].kind == kTime ? 0 : 1;
  const Literal moved =
      Moved(call, point, SpanOf(call.values[1 - point], call.types[1 - point], Sign));
  return call.result.kind == kString ? Cast(moved, call.types[point], call.result, call.zone)
                                     : moved;
}

void ScaledType(Binding& call) {
  call.result = call.result.kind == kMonths ? IntervalOf(Unit::kYear, Unit::kMonth)
                                            : IntervalOf(Unit::kDay, Unit::kSecond);
}

void RequireDivisor(bool is_zero) {
  if (is_zero) throw DivisionByZero().As("INTERVAL_DIVIDED_BY_ZERO");
}

// Anything that is not a number, or is far past 64 bits, becomes a count that overflows.
Int128 WholePart(double value) {
  constexpr double kTooLarge = 0x1p100;
  return static_cast<Int128>(std::abs(value) < kTooLarge ? value : kTooLarge);
}

template <bool Divides>
Literal Scale(Call& call) {
  const size_t by = call.types[0].is_interval() ? 1 : 0;
  const int64_t amount = call.integer(1 - by);
  if (call.types[by].is_floating()) {
    RequireDivisor(Divides && call.real(by) == 0);
    const auto real = static_cast<double>(amount);
    return Checked(WholePart(std::round(Divides ? real / call.real(by) : real * call.real(by))),
                   call.result);
  }
  const Decimal factor = ExactValue(call.values[by], call.types[by]);
  RequireDivisor(Divides && factor.unscaled == 0);
  return Divides ? CheckedInterval(Divide({amount}, factor, 0), call.result)
                 : Checked(Multiply({amount}, factor, 0), call.result);
}

// A fraction of a month is dropped, and one of a day becomes microseconds.
template <bool Divides>
Literal ScaleCalendar(const Literal& interval, double by) {
  RequireDivisor(Divides && by == 0);
  const auto part = [&](size_t i) {
    const auto count = static_cast<double>(interval.list()[i].integer());
    return Divides ? count / by : count * by;
  };
  const double micros = part(2) + (part(1) - std::trunc(part(1))) * kMicrosPerDay;
  return CalendarInterval(WholePart(part(0)), WholePart(part(1)),
                          WholePart(std::floor(micros + 0.5)));
}

Literal TimesCalendar(double by, const Literal& interval) {
  return ScaleCalendar<false>(interval, by);
}

Literal NegateCalendar(const Literal& interval) {
  const auto part = [&](size_t i) { return -Int128{interval.list()[i].integer()}; };
  return CalendarInterval(part(0), part(1), part(2));
}

int64_t Quotient(int64_t a, int64_t b) {
  RequireDivisor(b == 0);
  return CheckedLong(Int128{a} / b);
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
  throw Invalid("'{}' is not a day of the week", call.text(1)).As("ILLEGAL_DAY_OF_WEEK");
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

constexpr std::string_view kOperands =
    "W, any -> void; any, W -> void; time!, any -> void; any, time! -> void";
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
    Typed<ScaleCalendar<false>>("*", "interval!, double -> interval"),
    Typed<TimesCalendar>("*", "double, interval! -> interval"),
    Typed<ScaleCalendar<true>>("/", "interval!, double -> interval"),
    Typed<NegateCalendar>("negative", "interval! -> interval"),
    Typed<Quotient>("div", "L, L -> bigint"),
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
