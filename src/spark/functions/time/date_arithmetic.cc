#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/cast.h"
#include "spark/types/clock.h"
#include "spark/types/date_pattern.h"
#include "spark/types/interval.h"
#include "spark/types/numbers.h"
#include "spark/types/rounding.h"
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

// Of an interval in months or microseconds, or of a count of days.
Span SpanOf(int64_t amount, const DataType& type, int sign) {
  if (sign < 0) amount = amount == INT64_MIN ? CheckedLong(-Int128{amount}) : -amount;
  if (type.kind == kMonths) return {amount};
  if (type.kind == kDuration) return {0, amount / kMicrosPerDay, amount % kMicrosPerDay};
  return {0, amount};
}

Span SpanOf(Item step, const DataType& type, int sign) {
  if (type.kind != kCalendar) return SpanOf(step.integer(), type, sign);
  const auto part = [&](size_t i) { return CheckedLong(Int128{step.part(i).integer()} * sign); };
  return {part(0), part(1), part(2)};
}

int64_t MoveTime(int64_t time, Span span) {
  const Int128 moved = Int128{span.days} * kMicrosPerDay + span.micros + time;
  if (moved >= 0 && moved < kMicrosPerDay) return static_cast<int64_t>(moved);
  throw Invalid("overflow: the interval moves the time {} into another day", FormatTime(time))
      .As("DATETIME_OVERFLOW");
}

int32_t DateAdd(int32_t day, int64_t days) {
  int32_t sum = 0;
  if (__builtin_add_overflow(day, days, &sum)) ThrowOverflow({kDate});
  return sum;
}

int32_t DateSub(int32_t day, int64_t days) {
  return DateAdd(day, days == INT64_MIN ? CheckedLong(-Int128{days}) : -days);
}

int32_t DaysBetween(int32_t end, int32_t start) {
  int32_t days = 0;
  if (__builtin_sub_overflow(end, start, &days)) ThrowOverflow({kInt});
  return days;
}

int32_t MonthsLater(int32_t day, int32_t months) { return DateAdd(0, AddMonths(day, months)); }

// Moves the values of one argument, which are dates, times or timestamps.
template <size_t Point>
class Mover {
 public:
  explicit Mover(Call& call)
      : type_(call.types[Point]),
        zone_(call.zone),
        is_plain_(type_.kind != kTime && Clock(type_, zone_).is_plain()) {}

  int64_t operator()(int64_t value, Span span) const {
    constexpr int64_t kModerateCount = 100'000;
    if (is_plain_ && Clock::IsModerate(value) && Clock::IsModerate(span.micros) &&
        span.days < kModerateCount && span.days > -kModerateCount &&
        std::abs(span.months) < kModerateCount) {
      if (span.months != 0) {
        const int64_t day = FloorDiv(value, kMicrosPerDay);
        span.days += AddMonths(day, span.months) - day;
      }
      return value + span.days * kMicrosPerDay + span.micros;
    }
    if (type_.kind == kTime) return MoveTime(value, span);
    if (type_.kind != kDate)
      return MoveTimestamp(value, type_, zone_, span.months, span.days, span.micros);
    if (span.micros != 0)
      throw Invalid("a date cannot move by hours, minutes or seconds of this interval")
          .As("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION");
    const int64_t day = span.months == 0 ? value : AddMonths(value, span.months);
    return static_cast<int64_t>(Fitting(Int128{day} + span.days, type_));
  }

 private:
  const DataType& type_;
  const Zone& zone_;
  bool is_plain_;
};

int64_t CheckedInterval(std::optional<Int128> amount, const DataType& type) {
  if (amount && Fits(*amount, type)) return static_cast<int64_t>(*amount);
  throw Invalid("overflow: a result does not fit in {}", ToString(type))
      .As("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION");
}

Literal CalendarInterval(Int128 months, Int128 days, Int128 micros) {
  return Literal(
      Literal::List{Checked(months, {kInt}), Checked(days, {kInt}), CheckedLong(micros)});
}

template <int Sign>
Literal CalendarSum(Item a, Item b) {
  const auto part = [&](size_t i) {
    return a.part(i).integer() + Int128{b.part(i).integer()} * Sign;
  };
  return CalendarInterval(part(0), part(1), part(2));
}

template <int Sign>
int64_t IntervalSum(int64_t a, int64_t b, Call& call) {
  return CheckedInterval(a + Int128{b} * Sign, call.result);
}

int64_t Difference(int64_t a, int64_t b, const ClockOf<0>& clock, Call& call) {
  return static_cast<int64_t>(Fitting(Int128{clock.Local(a)} - clock.Local(b), call.result));
}

// A step is an Item if it may be of kCalendar.
template <int Sign, typename Step>
int64_t PointAndStep(int64_t point, Step step, const Mover<0>& move, Call& call) {
  return move(point, SpanOf(step, call.types[1], Sign));
}

int64_t StepAndPoint(Item step, int64_t point, const Mover<1>& move, Call& call) {
  return move(point, SpanOf(step, call.types[0], 1));
}

template <int Sign>
std::string MovedText(Item a, Item b, Call& call) {
  const bool is_first = call.types[0].is_datetime();
  const int64_t moved = is_first ? PointAndStep<Sign>(a.integer(), b, Mover<0>(call), call)
                                 : StepAndPoint(a, b.integer(), Mover<1>(call), call);
  return ToText(moved, {kInstant}, call.zone);
}

template <int Sign>
void Sum(Batch& batch) {
  const DataType& left = batch.call.types[0];
  const DataType& right = batch.call.types[1];
  const DataType& result = batch.call.result;
  if (result.kind == kCalendar) return RunRows<CalendarSum<Sign>>(batch);
  if (left.is_interval() && right.is_interval()) return RunRows<IntervalSum<Sign>>(batch);
  if (result.is_interval()) return RunRows<Difference>(batch);
  if (result.kind == kString) return RunRows<MovedText<Sign>>(batch);
  if (!left.is_datetime() && left.kind != kTime) return RunRows<StepAndPoint>(batch);
  if (right.is_integral()) return RunRows<(Sign > 0 ? DateAdd : DateSub)>(batch);
  right.kind == kCalendar ? RunRows<PointAndStep<Sign, Item>>(batch)
                          : RunRows<PointAndStep<Sign, int64_t>>(batch);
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
int64_t Scale(Item a, Item b, Call& call) {
  const size_t place = call.types[0].is_interval() ? 1 : 0;
  const int64_t amount = (place == 1 ? a : b).integer();
  const Item by = place == 1 ? b : a;
  if (call.types[place].is_floating()) {
    RequireDivisor(Divides && by.real() == 0);
    const auto real = static_cast<double>(amount);
    const double scaled = std::round(Divides ? real / by.real() : real * by.real());
    return static_cast<int64_t>(Fitting(WholePart(scaled), call.result));
  }
  const Decimal factor{by.unscaled(), call.types[place].scale};
  RequireDivisor(Divides && factor.unscaled == 0);
  return Divides ? CheckedInterval(Divide({amount}, factor, 0), call.result)
                 : static_cast<int64_t>(Fitting(Multiply({amount}, factor, 0), call.result));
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

int64_t WholeQuotient(int64_t a, int64_t b) {
  RequireDivisor(b == 0);
  return CheckedLong(Int128{a} / b);
}

int64_t LastDay(int32_t day) noexcept {
  const CivilDate date = CivilFromDays(day);
  return DaysFromCivil({date.year + date.month / 12, date.month % 12 + 1}) - 1;
}

struct NamedWeekday {
  explicit NamedWeekday(std::string_view text) {
    for (; number < 7; ++number) {
      const std::string_view name = WeekdayName(number);
      for (const size_t size : {size_t{2}, size_t{3}, name.size()}) {
        if (EqualsIgnoreCase(text, name.substr(0, size))) return;
      }
    }
    throw Invalid("'{}' is not a day of the week", text).As("ILLEGAL_DAY_OF_WEEK");
  }

  int64_t number = 0;
};

int64_t NextDay(int64_t day, const NamedWeekday& wanted) {
  return day + 1 + FloorMod<int64_t>(wanted.number - Weekday(day + 1), 7);
}

int64_t MonthNumber(const CivilDate& date) { return date.year * 12 + date.month; }

// Whole for the same day of the month, or two last days. Otherwise a month has 31 days.
double MonthsBetween(int64_t end, int64_t start, std::optional<bool> rounds,
                     const ClockOf<0>& clock) {
  const std::array instants = {end, start};
  std::array<CivilDate, 2> dates;
  std::array<int64_t, 2> seconds{};
  bool are_last = true;
  for (size_t i = 0; i < 2; ++i) {
    const int64_t days = FloorDiv(clock.Local(instants[i]), kMicrosPerDay);
    dates[i] = CivilFromDays(days);
    are_last = are_last && CivilFromDays(days + 1).day == 1;
    const int64_t since_midnight = instants[i] - clock.Instant(days * kMicrosPerDay);
    seconds[i] = (dates[i].day * kMicrosPerDay + since_midnight) / kMicrosPerSecond;
  }
  const auto whole = static_cast<double>(MonthNumber(dates[0]) - MonthNumber(dates[1]));
  if (are_last || dates[0].day == dates[1].day) return whole;
  const double months = whole + static_cast<double>(seconds[0] - seconds[1]) / (31 * 86400);
  return rounds.value_or(true) ? std::floor(months * 1e8 + 0.5) / 1e8 + 0.0 : months;
}

struct NamedUnit : Span {
  explicit NamedUnit(std::string_view name) : Span{3} {
    const std::string word = Upper(name);
    if (word == "QUARTER") return;
    const Interval unit = ReadUnits("1 " + (word == "DAYOFYEAR" ? "DAY" : word));
    Span::operator=(SpanOf(unit.amount, unit.type, 1));
  }
};

int64_t AddUnits(const NamedUnit& unit, int64_t count, int64_t point, const Mover<2>& move) {
  const auto times = [&](int64_t size) {
    int64_t product = 0;
    return __builtin_mul_overflow(size, count, &product) ? CheckedLong(Int128{size} * count)
                                                         : product;
  };
  const int64_t months = times(unit.months);
  if (!std::in_range<int32_t>(months)) ThrowOverflow({kInt});
  return move(point, {months, times(unit.days), times(unit.micros)});
}

// Counts whole units, on the session's clocks.
int64_t CountUnits(const NamedUnit& unit, int64_t first, int64_t last, const ClockOf<1>& clock) {
  const int64_t from = clock.Local(first);
  const int64_t to = clock.Local(last);
  if (unit.months == 0)
    return CheckedLong(
        Quotient(Int128{to} - from, unit.days * kMicrosPerDay + unit.micros, Rounding::kDown));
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

// clang-format off
constexpr auto kDateArithmetic = std::to_array<Function>({
    Typed<Sum<1>>("+", kOperands, {.refine = OperandTypes<1>}),
    Typed<Sum<-1>>("-", kOperands, {.refine = OperandTypes<-1>}),
    Typed<Sum<1>>("try_add", kOperands, {.refine = OperandTypes<1>, .nulls = kTry}),
    Typed<Sum<-1>>("try_subtract", kOperands, {.refine = OperandTypes<-1>, .nulls = kTry}),
    Typed<Scale<false>>("*", kFactors, {.refine = ScaledType}),
    Typed<Scale<true>>("/", "L, N -> L", {.refine = ScaledType}),
    Typed<Scale<false>>("try_multiply", kFactors, {.refine = ScaledType, .nulls = kTry}),
    Typed<Scale<true>>("try_divide", "L, N -> L", {.refine = ScaledType, .nulls = kTry}),
    Typed<ScaleCalendar<false>>("*", "interval!, double -> interval"),
    Typed<TimesCalendar>("*", "double, interval! -> interval"),
    Typed<ScaleCalendar<true>>("/", "interval!, double -> interval"),
    Typed<ScaleCalendar<false>>("try_multiply", "interval!, double -> interval", {.nulls = kTry}),
    Typed<ScaleCalendar<true>>("try_divide", "interval!, double -> interval", {.nulls = kTry}),
    Typed<NegateCalendar>("negative", "interval! -> interval"),
    Typed<WholeQuotient>("div", "L, L -> bigint"),
    Typed<DateAdd>("date_add dateadd", "date, I -> date"),
    Typed<DateSub>("date_sub", "date, I -> date"),
    Typed<MonthsLater>("add_months", "date, int -> date"),
    Typed<DaysBetween>("datediff date_diff", "date, date -> int", {.shortcut = "-"}),
    Typed<LastDay>("last_day", "date -> date"),
    Typed<NextDay>("next_day", "date, string -> date"),
    Typed<MonthsBetween>("months_between", "timestamp, timestamp, boolean? -> double"),
    Typed<AddUnits>("timestampadd date_add dateadd", "string, bigint, D -> D"),
    Typed<CountUnits>("timestampdiff timediff datediff date_diff", "string, timestamp, timestamp -> bigint"),
});
// clang-format on

}  // namespace

std::span<const Function> DateArithmetic() { return kDateArithmetic; }

}  // namespace bergy::spark
