#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/date_pattern.h"
#include "spark/types/interval.h"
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
Literal OfDate(Call& call) {
  return Part(call.integer(0));
}

// What is left of `amount` below the unit before `unit`.
int64_t Below(int64_t amount, Unit unit) {
  const bool is_largest = unit == Unit::kYear || unit == Unit::kDay;
  return is_largest ? amount : amount % UnitSize(static_cast<Unit>(static_cast<int>(unit) - 1));
}

int64_t TimeOfDay(const Call& call, size_t i) {
  return FloorMod(LocalTime(call.integer(i), call.types[i], call.zone), kMicrosPerDay);
}

template <Unit Which>
Literal OfTime(Call& call) {
  return Below(TimeOfDay(call, 0), Which) / UnitSize(Which);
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

Literal Extract(Call& call) {
  const Field& field = *call.Prepared(call.text(0), FieldNamed);
  if (call.types[1].kind == kDate) return field.of_date(call.integer(1));
  const bool is_calendar = call.types[1].kind == kCalendar;
  if (is_calendar && field.unit == Unit::kDay)
    return Checked(call.list(1)[1].integer() + call.list(1)[2].integer() / kMicrosPerDay, {kInt});
  const int64_t whole = is_calendar ? call.list(1)[field.unit < Unit::kDay ? 0 : 2].integer()
                        : call.types[1].is_interval() ? call.integer(1)
                                                      : TimeOfDay(call, 1);
  const int64_t amount = Below(whole, *field.unit);
  return field.unit == Unit::kSecond ? Literal(Int128{amount}) : amount / UnitSize(*field.unit);
}

std::optional<int64_t> StartOf(int64_t days, const std::string& level) {
  CivilDate date = CivilFromDays(days);
  if (level == "WEEK") return days - Weekday(days);
  if (level == "QUARTER") {
    date.month -= (date.month - 1) % 3;
  } else if (level == "YEAR" || level == "YYYY" || level == "YY") {
    date.month = 1;
  } else if (level != "MONTH" && level != "MON" && level != "MM") {
    return std::nullopt;
  }
  return DaysFromCivil({date.year, date.month});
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

Literal TruncateTimestamp(Call& call) {
  const std::string level = Upper(call.text(0));
  const int64_t local = call.zone.ToLocal(call.integer(1));
  if (const auto size = level == "DAY" || level == "DD" ? kMicrosPerDay : ClockUnitSize(level))
    return call.zone.ToInstant(local - FloorMod(local, *size), local - call.integer(1));
  const std::optional<int64_t> start = StartOf(FloorDiv(local, kMicrosPerDay), level);
  return start ? ConvertTime(*start, {kDate}, call.result, call.zone) : std::nullopt;
}

constexpr std::string_view kOfDate = "date -> int";
constexpr std::string_view kOfTime = "D -> int; time -> int";

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"year", kOfDate, OfDate<Year>, "year"},
    {"month", kOfDate, OfDate<Month>, "month"},
    {"day dayofmonth", kOfDate, OfDate<Day>, "day"},
    {"quarter", kOfDate, OfDate<Quarter>},
    {"dayofyear", kOfDate, OfDate<DayOfYear>},
    {"dayofweek", kOfDate, OfDate<DayFromSunday>},
    {"weekday", kOfDate, OfDate<Weekday>},
    {"weekofyear", kOfDate, OfDate<Week>},
    {"dayname", "date -> string", [](Call& call) -> Literal { return WeekdayName(Weekday(call.integer(0))).substr(0, 3); }},
    {"monthname", "date -> string", [](Call& call) -> Literal { return MonthName(Month(call.integer(0))).substr(0, 3); }},
    {"hour", kOfTime, OfTime<Unit::kHour>},
    {"minute", kOfTime, OfTime<Unit::kMinute>},
    {"second", kOfTime, OfTime<Unit::kSecond>},
    {"extract date_part datepart", "string, any -> double", Extract, "", ExtractType},
    {"trunc", "date, string -> date", [](Call& call) -> Literal { return StartOf(call.integer(0), Upper(call.text(1))); }},
    {"date_trunc", "string, timestamp -> timestamp", TruncateTimestamp},
    Typed<StartOfUnit>("time_trunc", "string, time -> time", {.refine = KeepsPrecision}),
    Typed<UnitsBetween>("time_diff", "string, time, time -> bigint"),
});
// clang-format on

}  // namespace

std::span<const Function> DateParts() { return kFunctions; }

}  // namespace bergy::spark
