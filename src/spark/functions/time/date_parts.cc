#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/clock.h"
#include "spark/types/date_pattern.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// Each of these takes the days since 1970.
int64_t Year(int64_t days) { return CivilFromDays(days).year; }
int64_t Month(int64_t days) { return CivilFromDays(days).month; }
int64_t Quarter(int64_t days) { return (Month(days) + 2) / 3; }
int64_t Day(int64_t days) { return CivilFromDays(days).day; }
int64_t DayOfYear(int64_t days) { return days - DaysFromCivil({Year(days)}) + 1; }
int64_t DayFromSunday(int64_t days) { return Weekday(days + 1) + 1; }
int64_t DayFromMonday(int64_t days) { return Weekday(days) + 1; }
int64_t Thursday(int64_t days) { return days - Weekday(days) + 3; }
int64_t Week(int64_t days) { return (DayOfYear(Thursday(days)) - 1) / 7 + 1; }
int64_t YearOfWeek(int64_t days) { return Year(Thursday(days)); }

template <int64_t (*Part)(int64_t)>
int32_t OfDate(int32_t days) noexcept {
  return static_cast<int32_t>(Part(days));
}

std::string_view NameOfDay(int32_t days) noexcept {
  return WeekdayName(Weekday(days)).substr(0, 3);
}
std::string_view NameOfMonth(int32_t days) noexcept { return MonthName(Month(days)).substr(0, 3); }

// One field of some months or microseconds. That of seconds is in microseconds.
int64_t FieldOf(int64_t amount, Unit unit) {
  switch (unit) {
    case Unit::kYear:
      return amount / 12;
    case Unit::kMonth:
      return amount % 12;
    case Unit::kDay:
      return amount / kMicrosPerDay;
    case Unit::kHour:
      return amount % kMicrosPerDay / kMicrosPerHour;
    case Unit::kMinute:
      return amount % kMicrosPerHour / (60 * kMicrosPerSecond);
    default:
      return amount % (60 * kMicrosPerSecond);
  }
}

template <Unit Which>
int32_t OfTime(int64_t value, const ClockOf<0>& clock) {
  const int64_t field = FieldOf(FloorMod(clock.Local(value), kMicrosPerDay), Which);
  return static_cast<int32_t>(Which == Unit::kSecond ? field / kMicrosPerSecond : field);
}

struct Field {
  std::string_view names;
  int64_t (*of_date)(int64_t);
  std::optional<Unit> unit;
};

constexpr auto kFields = std::to_array<Field>({
    {"YEAR Y YEARS YR YRS", Year, Unit::kYear},
    {"YEAROFWEEK", YearOfWeek},
    {"QUARTER QTR", Quarter},
    {"MONTH MON MONS MONTHS", Month, Unit::kMonth},
    {"WEEK W WEEKS", Week},
    {"DAY D DAYS", Day, Unit::kDay},
    {"DAYOFWEEK DOW", DayFromSunday},
    {"DAYOFWEEK_ISO DOW_ISO", DayFromMonday},
    {"DOY", DayOfYear},
    {"HOUR H HOURS HR HRS", nullptr, Unit::kHour},
    {"MINUTE M MIN MINS MINUTES", nullptr, Unit::kMinute},
    {"SECOND S SEC SECONDS SECS", nullptr, Unit::kSecond},
});

const Field* FieldNamed(std::string_view name) {
  for (const Field& field : kFields) {
    if (std::ranges::count(Split(field.names, ' '), Upper(name)) > 0) return &field;
  }
  throw Invalid("'{}' is not a field of a date", name).As("INVALID_EXTRACT_FIELD");
}

void ExtractType(Binding& call) {
  if (!call.Constant(0)) {
    throw Invalid("argument 1 of {} must be a constant", call.name).As("NON_FOLDABLE_ARGUMENT");
  }
  const Literal name = call.RequiredConstant(0);
  if (name.is_null()) return;
  const Field& field = *FieldNamed(name.bytes());
  DataType& source = call.types[1];
  if (source.is_interval() || source.kind == kTime) {
    const bool has_it = source.kind == kTime ? field.unit >= Unit::kHour
                        : source.kind == kCalendar
                            ? field.unit.has_value()
                            : field.unit >= source.first && field.unit <= source.last;
    if (!has_it) {
      throw Invalid("{} {} has no {}", source.kind == kTime ? "a" : "an", ToString(source),
                    name.bytes())
          .As("INVALID_EXTRACT_FIELD");
    }
    const bool is_int =
        source.kind == kTime || field.unit == Unit::kYear || field.unit == Unit::kDay;
    call.result = {is_int ? kInt : kByte};
  } else {
    const bool is_timestamp = source.is_datetime() && source.kind != kDate;
    const DataType wanted = field.of_date != nullptr ? DataType{kDate}
                            : is_timestamp           ? source
                                                     : DataType{kInstant};
    if (!CanCoerce(source, wanted)) throw call.Mismatch();
    source = wanted;
    call.result = {kInt};
  }
  if (field.unit == Unit::kSecond) call.result = DecimalOf(8, 6);
}

struct NamedField : Field {
  explicit NamedField(std::string_view name) : Field(*FieldNamed(name)) {}
};

int32_t FromDate(const NamedField& field, int32_t days) {
  return static_cast<int32_t>(field.of_date(days));
}

int32_t FromTime(const NamedField& field, int64_t value, const ClockOf<1>& clock) {
  return static_cast<int32_t>(FieldOf(FloorMod(clock.Local(value), kMicrosPerDay), *field.unit));
}

int64_t FromInterval(const NamedField& field, Item interval) {
  if (!interval.has_parts()) return FieldOf(interval.integer(), *field.unit);
  const int64_t amount =
      FieldOf(interval.part(field.unit < Unit::kDay ? 0 : 2).integer(), *field.unit);
  return field.unit == Unit::kDay ? Checked(amount + interval.part(1).integer(), {kInt}).integer()
                                  : amount;
}

// Where the field is NULL, the source may be of any type.
void Extract(Batch& batch) {
  const DataType& source = batch.call.types[1];
  if (source.kind == kDate) return RunRows<FromDate>(batch);
  source.is_datetime() || source.kind == kTime ? RunRows<FromTime>(batch)
                                               : RunRows<FromInterval>(batch);
}

// The microseconds in a unit that is shorter than a day.
std::optional<int64_t> ClockUnitSize(std::string_view name) {
  constexpr auto kSizes =
      std::to_array<std::pair<std::string_view, int64_t>>({{"MICROSECOND", 1},
                                                           {"MILLISECOND", 1000},
                                                           {"SECOND", kMicrosPerSecond},
                                                           {"MINUTE", 60 * kMicrosPerSecond},
                                                           {"HOUR", kMicrosPerHour}});
  for (const auto& [known, size] : kSizes) {
    if (EqualsIgnoreCase(name, known)) return size;
  }
  return std::nullopt;
}

struct ClockUnit {
  explicit ClockUnit(std::string_view name) : size(ClockUnitSize(name).value_or(0)) {
    if (size > 0) return;
    throw Invalid("'{}' is not a unit of a time", name)
        .WithHint("use HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND")
        .As("INVALID_PARAMETER_VALUE.TIME_UNIT");
  }

  int64_t size;
};

int64_t StartOfUnit(const ClockUnit& unit, int64_t time) { return time - time % unit.size; }

int64_t UnitsBetween(const ClockUnit& unit, int64_t from, int64_t to) {
  return (to - from) / unit.size;
}

void KeepsPrecision(Binding& call) {
  if (call.given[1].type.kind == kTime) call.result = call.types[1] = call.given[1].type;
}

// What a date or a timestamp is cut down to. It is none of these if the name is unknown.
struct Level {
  explicit Level(std::string_view given) noexcept {
    const auto is = [&](auto... names) { return (EqualsIgnoreCase(given, names) || ...); };
    micros = is("DAY", "DD") ? kMicrosPerDay : ClockUnitSize(given).value_or(0);
    is_week = is("WEEK");
    months = is("YEAR", "YYYY", "YY") ? 12 : is("QUARTER") ? 3 : is("MONTH", "MON", "MM") ? 1 : 0;
  }

  int64_t micros;
  bool is_week;
  unsigned months;
};

[[gnu::always_inline]] inline std::optional<int64_t> StartOf(int64_t days,
                                                             const Level& level) noexcept {
  if (level.is_week) return days - Weekday(days);
  if (level.months == 0) return std::nullopt;
  const CivilDate date = CivilFromDays(days);
  if (level.months == 1) return days - date.day + 1;
  return DaysFromCivil({date.year, level.months == 3 ? date.month - (date.month - 1) % 3 : 1});
}

[[gnu::always_inline]] inline std::optional<int64_t> TruncateTimestamp(const Level& level,
                                                                       int64_t instant,
                                                                       const ClockOf<1>& clock,
                                                                       Call& call) {
  const int64_t local = clock.Local(instant);
  if (level.micros != 0)
    return clock.Instant(local - FloorMod(local, level.micros), local - instant);
  std::optional<int64_t> start = StartOf(FloorDiv(local, kMicrosPerDay), level);
  if (!start) return std::nullopt;
  if (Clock::IsModerate(local)) return clock.Instant(*start * kMicrosPerDay);
  return ConvertTime(*start, {kDate}, call.result, call.zone);
}

constexpr std::string_view kOfDate = "date -> int";
constexpr std::string_view kOfTime = "D -> int; time -> int";

// clang-format off
constexpr auto kDateParts = std::to_array<Function>({
    Typed<OfDate<Year>>("year", kOfDate, {.shortcut = "year"}),
    Typed<OfDate<Month>>("month", kOfDate, {.shortcut = "month"}),
    Typed<OfDate<Day>>("day dayofmonth", kOfDate, {.shortcut = "day"}),
    Typed<OfDate<Quarter>>("quarter", kOfDate),
    Typed<OfDate<DayOfYear>>("dayofyear", kOfDate),
    Typed<OfDate<DayFromSunday>>("dayofweek", kOfDate),
    Typed<OfDate<Weekday>>("weekday", kOfDate),
    Typed<OfDate<Week>>("weekofyear", kOfDate),
    Typed<NameOfDay>("dayname", "date -> string"),
    Typed<NameOfMonth>("monthname", "date -> string"),
    Typed<OfTime<Unit::kHour>>("hour", kOfTime),
    Typed<OfTime<Unit::kMinute>>("minute", kOfTime),
    Typed<OfTime<Unit::kSecond>>("second", kOfTime),
    Typed<Extract>("extract date_part datepart", "string, any -> double", {.refine = ExtractType}),
    Typed<StartOf>("trunc", "date, string -> date"),
    Typed<TruncateTimestamp>("date_trunc", "string, timestamp -> timestamp"),
    Typed<StartOfUnit>("time_trunc", "string, time -> time", {.refine = KeepsPrecision}),
    Typed<UnitsBetween>("time_diff", "string, time, time -> bigint"),
});
// clang-format on

}  // namespace

std::span<const Function> DateParts() { return kDateParts; }

}  // namespace bergy::spark
