#include <array>
#include <cmath>

#include "base/calendar.h"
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

constexpr std::string_view kUsualPattern = "yyyy-MM-dd HH:mm:ss";

// A bad pattern is an error even where bad text gives NULL.
const DatePattern& PatternOf(Call& call) {
  return call.Prepared(call.text(1, kUsualPattern),
                       [](std::string_view text) { return DatePattern(text); });
}

// A value of the first argument's type, or text by a pattern, as a timestamp of type `type`.
std::optional<int64_t> Parsed(Call& call, const DataType& type) {
  if (call.types[0].kind != kString)
    return ConvertTime(call.integer(0), call.types[0], type, call.zone);
  const std::optional<DatePattern::Parsed> parsed = PatternOf(call).Parse(call.text(0));
  if (!parsed) return std::nullopt;
  return type.is_zoned() ? (parsed->zone ? *parsed->zone : call.zone).ToInstant(parsed->local)
                         : parsed->local;
}

Error Unparsed(const Call& call) {
  return Invalid("'{}' does not fit the pattern '{}'",
                 ToText(call.values[0], call.types[0], call.zone), call.text(1, kUsualPattern))
      .WithHint("try_to_timestamp gives NULL instead")
      .As("CANNOT_PARSE_TIMESTAMP");
}

void SourceType(Binding& call) {
  DataType& source = call.types[0];
  const bool counts_seconds =
      source.is_numeric() && call.result.kind == kInstant && call.types.size() == 1;
  if (source.is_datetime() || counts_seconds) return;
  if (!CanCoerce(source, {kString})) throw call.Mismatch();
  source = {kString};
}

// With no pattern, it is a cast.
void CastType(Binding& call) {
  SourceType(call);
  if (call.types.size() == 1) call.shortcut = kFirstArgument;
}

template <bool Tries>
Literal ToTime(Call& call) {
  if (call.size() == 1)
    return TryCast(call.values[0], call.types[0], call.result, call.zone).value_or(Literal());
  const DataType type = {call.result.kind == kLocal ? kLocal : kInstant};
  const std::optional<int64_t> time = Parsed(call, type);
  if (!time && !Tries) throw Unparsed(call);
  return Cast(time, type, call.result, call.zone);
}

std::optional<int64_t> TryToTimeOfDay(std::string_view text, const DatePattern* pattern) {
  if (pattern == nullptr) return ReadTime(text);
  const std::optional<DatePattern::Parsed> parsed = pattern->Parse(text);
  return parsed ? std::optional(FloorMod(parsed->local, kMicrosPerDay)) : std::nullopt;
}

int64_t ToTimeOfDay(std::string_view text, const DatePattern* pattern) {
  if (const std::optional<int64_t> time = TryToTimeOfDay(text, pattern)) return *time;
  throw(pattern == nullptr ? Invalid("'{}' is not a valid time", text)
                           : Invalid("'{}' does not fit the pattern '{}'", text, pattern->text()))
      .WithHint("try_to_time gives NULL instead")
      .As("CANNOT_PARSE_TIME");
}

// A timestamp with no zone counts as if it were in UTC.
Literal ToSeconds(Call& call) {
  const std::optional<int64_t> time =
      Parsed(call, {call.types[0].kind == kLocal ? kLocal : kInstant});
  if (!time) throw Unparsed(call);
  return *time / kMicrosPerSecond;
}

Literal Format(Call& call) { return PatternOf(call).Format(call.integer(0), call.zone); }

Literal FromSeconds(Call& call) {
  return PatternOf(call).Format(CheckedLong(Int128{call.integer(0)} * kMicrosPerSecond), call.zone);
}

void ShowsNoNanoseconds(Binding& call) {
  if (!call.given[0].type.is_nanoseconds()) return;
  const std::optional<Literal> pattern = call.Constant(1);
  if (!pattern || (!pattern->is_null() && pattern->bytes().find("SSSSSSS") != std::string::npos)) {
    throw Unsupported("{} is not supported for nanoseconds", call.name)
        .WithHint("CAST the value AS STRING");
  }
}

void DatesOnly(Binding& call) {
  ShowsNoNanoseconds(call);
  const DataType& type = call.given[0].type;
  if (!type.is_datetime() && type.kind != kNull)
    throw Unsupported("{} is not supported for type {}", call.name, ToString(type));
  call.types[0] = {kInstant};
}

template <int64_t Size>
Literal CountOf(Call& call) {
  return FloorDiv(call.integer(0), Size);
}

template <int64_t Size>
Literal FromCount(Call& call) {
  if (call.types[0].is_floating()) {
    return std::isfinite(call.real(0)) ? Cast(call.values[0], call.types[0], call.result, call.zone)
                                       : Literal();
  }
  const Decimal count = ExactValue(call.values[0], call.types[0]);
  if (count.scale > 6 && count.unscaled % PowerOfTen(count.scale - 6) != 0)
    throw Invalid("a timestamp cannot hold less than a microsecond");
  return Checked(Multiply(count, {Size}, 0), call.result);
}

struct NamedZone : Zone {
  explicit NamedZone(std::string_view name) : Zone(Named(name)) {}
};

int64_t FromUtc(int64_t instant, const NamedZone& zone) { return zone.ToLocal(instant); }
int64_t ToUtc(int64_t local, const NamedZone& zone) { return zone.ToInstant(local); }

int64_t ConvertZone(const NamedZone& from, const NamedZone& to, int64_t local) {
  return to.ToLocal(from.ToInstant(local));
}

int64_t ConvertSessionZone(Call& call, const NamedZone& to, int64_t local) {
  return to.ToLocal(call.zone.ToInstant(local));
}

constexpr std::string_view kOutOfBounds = "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION";

int64_t DateOf(int64_t year, int64_t month, int64_t day) {
  if (const std::optional<int64_t> days = MakeDate(year, month, day)) return *days;
  throw Invalid("there is no date {}-{}-{}", year, month, day).As(kOutOfBounds);
}

// The seconds of a timestamp or an interval may have a fraction.
template <size_t Place, int Digits>
void SecondsType(Binding& call) {
  if (call.types.size() > Place) call.types[Place] = DecimalOf(Digits, 6);
}

Error NoSuchTime(int64_t hour, int64_t minute, int64_t micros) {
  return Invalid("there is no time {}:{}:{}", hour, minute, FormatDecimal(micros, kMicroDigits));
}

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;

int64_t MakeTimeOfDay(int64_t hour, int64_t minute, int64_t micros) {
  const std::optional<int64_t> time = MakeTime(hour, minute, 0);
  if (time && micros >= 0 && micros < kMicrosPerMinute) return *time + micros;
  throw NoSuchTime(hour, minute, micros).As("DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION");
}

int64_t JoinTimestamp(Call& call, int64_t days, std::optional<int64_t> time,
                      const NamedZone* zone) {
  const int64_t local = CheckedLong(Int128{days} * kMicrosPerDay + time.value_or(0));
  if (call.result.kind == kLocal) return local;
  return zone != nullptr ? zone->ToInstant(local) : call.zone.ToInstant(local);
}

// The 60th second is the start of the next minute.
int64_t MakeTimestamp(Call& call, int64_t year, int64_t month, int64_t day, int64_t hour,
                      int64_t minute, int64_t micros, const NamedZone* zone) {
  const std::optional<int64_t> time = MakeTime(hour, minute, 0);
  if (!time || micros < 0 || micros > kMicrosPerMinute) {
    const bool is_leap = time && micros / kMicrosPerSecond == 60;
    throw NoSuchTime(hour, minute, micros)
        .As(is_leap ? "INVALID_FRACTION_OF_SECOND" : kOutOfBounds);
  }
  return JoinTimestamp(call, DateOf(year, month, day), *time + micros, zone);
}

// From hours, minutes and seconds, which start at this argument.
Int128 MicrosFrom(const Call& call, size_t hours) {
  return (Int128{call.integer(hours, 0)} * 60 + call.integer(hours + 1, 0)) * 60 *
             kMicrosPerSecond +
         (call.size() > hours + 2 ? call.values[hours + 2].unscaled() : 0);
}

Literal MakeMonths(Call& call) {
  return Checked(call.integer(0, 0) * 12 + call.integer(1, 0),
                 call.result.kind == kMonths ? call.result : DataType{kInt});
}

Literal MakeDuration(Call& call) {
  return Checked(Int128{call.integer(0, 0)} * kMicrosPerDay + MicrosFrom(call, 1), call.result);
}

Literal MakeInterval(Call& call) {
  return Literal(Literal::List{MakeMonths(call),
                               Checked(call.integer(2, 0) * 7 + call.integer(3, 0), {kInt}),
                               CheckedLong(MicrosFrom(call, 4))});
}

constexpr std::string_view kToDate = "any, string? -> date";
constexpr std::string_view kToInstant = "any, string? -> timestamp";
constexpr std::string_view kMakeInstant = "int, int, int, int, int, decimal, string? -> timestamp";
constexpr std::string_view kMakeLocal = "int, int, int, int, int, decimal -> timestamp_ntz";
constexpr std::string_view kJoinInstant = "date!, time!?, string? -> timestamp";
constexpr std::string_view kJoinLocal = "date!, time! -> timestamp_ntz";
constexpr std::string_view kToTimeOfDay = "string!, string!? -> time";
constexpr std::string_view kMakeInterval =
    "int?, int?, int?, int?, int?, int?, decimal? -> interval";
constexpr Nulls kTry = Nulls::kAlsoOnError;

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"to_date", kToDate, ToTime<false>, "", CastType},
    {"to_timestamp to_timestamp_ltz", kToInstant, ToTime<false>, "", CastType},
    {"to_timestamp_ntz", "any, string? -> timestamp_ntz", ToTime<false>, "", CastType},
    {"try_to_date", kToDate, ToTime<true>, "", SourceType},
    {"try_to_timestamp", kToInstant, ToTime<true>, "", SourceType},
    Typed<ToTimeOfDay>("to_time", kToTimeOfDay),
    Typed<TryToTimeOfDay>("try_to_time", kToTimeOfDay),
    {"to_unix_timestamp unix_timestamp", "any, string? -> bigint", ToSeconds, "", SourceType},
    {"date_format", "timestamp, string -> string", Format, "", ShowsNoNanoseconds},
    {"to_char to_varchar", "timestamp, string -> string; any, string -> string", Format, "", DatesOnly},
    {"from_unixtime", "bigint, string? -> string", FromSeconds},
    {"unix_date", "date -> int", CountOf<1>},
    {"date_from_unix_date", "int -> date", CountOf<1>},
    {"unix_seconds", "timestamp -> bigint", CountOf<kMicrosPerSecond>},
    {"unix_millis", "timestamp -> bigint", CountOf<1000>},
    {"unix_micros", "timestamp -> bigint", CountOf<1>},
    {"timestamp_seconds", "N -> timestamp", FromCount<kMicrosPerSecond>},
    {"timestamp_millis", "I -> timestamp", FromCount<1000>},
    {"timestamp_micros", "I -> timestamp", FromCount<1>},
    Typed<FromUtc>("from_utc_timestamp", "timestamp, string -> timestamp"),
    Typed<ToUtc>("to_utc_timestamp", "timestamp, string -> timestamp"),
    Typed<ConvertSessionZone>("convert_timezone", "string, timestamp_ntz -> timestamp_ntz"),
    Typed<ConvertZone>("convert_timezone", "string, string, timestamp_ntz -> timestamp_ntz"),
    {"current_timezone", " -> string", [](Call& call) -> Literal { return call.zone.Id(); }},
    Typed<DateOf>("make_date", "int, int, int -> date"),
    Typed<MakeTimeOfDay>("make_time", "int, int, decimal -> time", {.refine = SecondsType<2, 16>}),
    Typed<MakeTimestamp>("make_timestamp make_timestamp_ltz", kMakeInstant, {.refine = SecondsType<5, 16>}),
    Typed<MakeTimestamp>("make_timestamp_ntz", kMakeLocal, {.refine = SecondsType<5, 16>}),
    Typed<MakeTimestamp>("try_make_timestamp try_make_timestamp_ltz", kMakeInstant, {.refine = SecondsType<5, 16>, .nulls = kTry}),
    Typed<MakeTimestamp>("try_make_timestamp_ntz", kMakeLocal, {.refine = SecondsType<5, 16>, .nulls = kTry}),
    Typed<JoinTimestamp>("make_timestamp make_timestamp_ltz", kJoinInstant),
    Typed<JoinTimestamp>("make_timestamp_ntz", kJoinLocal),
    Typed<JoinTimestamp>("try_make_timestamp try_make_timestamp_ltz", kJoinInstant, {.nulls = kTry}),
    Typed<JoinTimestamp>("try_make_timestamp_ntz", kJoinLocal, {.nulls = kTry}),
    {"make_ym_interval", "int?, int? -> Y", MakeMonths},
    {"make_dt_interval", "int?, int?, int?, decimal? -> H", MakeDuration, "", SecondsType<3, 18>},
    {"make_interval", kMakeInterval, MakeInterval, "", SecondsType<6, 18>},
    {"try_make_interval", kMakeInterval, MakeInterval, "", SecondsType<6, 18>, kTry},
});
// clang-format on

}  // namespace

std::span<const Function> DateConversions() { return kFunctions; }

}  // namespace bergy::spark
