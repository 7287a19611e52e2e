#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "base/calendar.h"
#include "spark/functions/casts.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/cast.h"
#include "spark/types/clock.h"
#include "spark/types/date_pattern.h"
#include "spark/types/numbers.h"
#include "spark/types/packed_interval.h"
#include "spark/types/rounding.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

const DatePattern& OrUsual(const DatePattern* pattern) {
  if (pattern != nullptr) return *pattern;
  static const DatePattern usual("yyyy-MM-dd HH:mm:ss");
  return usual;
}

// Text by a pattern, as a local time or an instant.
inline std::optional<int64_t> Parsed(std::string_view text, const DatePattern& pattern,
                                     bool is_zoned, const Zone& zone) {
  if (std::optional<int64_t> local = pattern.ParseFixed(text))
    return is_zoned ? zone.ToInstant(*local) : *local;
  const std::optional<DatePattern::Parsed> parsed = pattern.Parse(text);
  if (!parsed) return std::nullopt;
  return is_zoned ? (parsed->zone ? *parsed->zone : zone).ToInstant(parsed->local) : parsed->local;
}

Error Unparsed(std::string_view text, std::string_view pattern) {
  return Invalid("'{}' does not fit the pattern '{}'", text, pattern)
      .WithHint("try_to_timestamp gives NULL instead")
      .As("CANNOT_PARSE_TIMESTAMP");
}

// A date or a timestamp needs no pattern, so one that is bad goes unnoticed.
template <bool Tries>
std::optional<int64_t> Converted(int64_t value, std::optional<std::string_view> pattern, Kind kind,
                                 const Call& call) {
  std::optional<int64_t> time = ConvertTime(value, call.types[0], {kind}, call.zone);
  if (time || Tries) return time;
  throw Unparsed(ToText(value, call.types[0], call.zone),
                 pattern.value_or(OrUsual(nullptr).text()));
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

Kind TimestampKind(const DataType& type) { return type.kind == kLocal ? kLocal : kInstant; }

std::optional<int64_t> AsResult(std::optional<int64_t> time, const Call& call) {
  if (!time || call.result.kind != kDate) return time;
  return FloorDiv(call.zone.ToLocal(*time), kMicrosPerDay);
}

// A bad pattern is an error even where bad text gives NULL.
template <bool Tries>
std::optional<int64_t> TextToTime(std::string_view text, const DatePattern& pattern, Call& call) {
  std::optional<int64_t> time = Parsed(text, pattern, call.result.kind != kLocal, call.zone);
  if (!time && !Tries) throw Unparsed(text, pattern.text());
  return AsResult(time, call);
}

template <bool Tries>
std::optional<int64_t> TimeToTime(int64_t value, std::string_view pattern, Call& call) {
  return AsResult(Converted<Tries>(value, pattern, TimestampKind(call.result), call), call);
}

Literal TryCastItem(Item value, Call& call) {
  return TryCast(Boxed(value, call.types[0]), call.types[0], call.result, call.zone)
      .value_or(Literal());
}

template <bool Tries>
void ToTime(Batch& batch) {
  const Call& call = batch.call;
  if (call.types.size() == 1) {
    const auto loop = FindCastLoop(call.types[0], call.result);
    return loop != nullptr ? loop(batch) : RunRows<TryCastItem>(batch);
  }
  call.types[0].kind == kString ? RunRows<TextToTime<Tries>>(batch)
                                : RunRows<TimeToTime<Tries>>(batch);
}

std::optional<int64_t> TryToTimeOfDay(std::string_view text, const DatePattern* pattern) {
  if (pattern == nullptr) return ReadTime(text);
  const std::optional<DatePattern::Parsed> parsed = pattern->Parse(text);
  return parsed ? std::optional(FloorMod(parsed->local, kMicrosPerDay)) : std::nullopt;
}

int64_t ToTimeOfDay(std::string_view text, const DatePattern* pattern) {
  if (std::optional<int64_t> time = TryToTimeOfDay(text, pattern)) return *time;
  throw(pattern == nullptr ? Invalid("'{}' is not a valid time", text)
                           : Invalid("'{}' does not fit the pattern '{}'", text, pattern->text()))
      .WithHint("try_to_time gives NULL instead")
      .As("CANNOT_PARSE_TIME");
}

int64_t TextToSeconds(std::string_view text, const DatePattern* given, Call& call) {
  const DatePattern& pattern = OrUsual(given);
  std::optional<int64_t> time = Parsed(text, pattern, true, call.zone);
  if (!time) throw Unparsed(text, pattern.text());
  return *time / kMicrosPerSecond;
}

// A timestamp with no zone counts as if it were in UTC.
int64_t TimeToSeconds(int64_t value, std::optional<std::string_view> pattern, Call& call) {
  const Kind kind = TimestampKind(call.types[0]);
  if (kind != call.types[0].kind || !Clock::IsModerate(value))
    value = *Converted<false>(value, pattern, kind, call);
  return value / kMicrosPerSecond;
}

void ToSeconds(Batch& batch) {
  batch.call.types[0].kind == kString ? RunRows<TextToSeconds>(batch)
                                      : RunRows<TimeToSeconds>(batch);
}

std::string_view Format(int64_t instant, const DatePattern& pattern, Call& call) {
  thread_local std::string text;
  text.clear();
  pattern.Append(instant, call.zone, text);
  return text;
}

std::string_view FromSeconds(int64_t seconds, const DatePattern* pattern, Call& call) {
  return Format(CheckedLong(Int128{seconds} * kMicrosPerSecond), OrUsual(pattern), call);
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

int32_t SameDays(int32_t days) noexcept { return days; }

template <int64_t Size>
int64_t CountOf(int64_t micros) noexcept {
  return FloorDiv(micros, Size);
}

template <int64_t Size>
int64_t FromCount(int64_t count, Call& call) {
  int64_t micros = 0;
  if (__builtin_mul_overflow(count, Size, &micros)) ThrowOverflow(call.result);
  return micros;
}

Literal FromRealSeconds(double seconds, Call& call) {
  return std::isfinite(seconds) ? Cast(seconds, call.types[0], call.result, call.zone) : Literal();
}

Int128 FromDecimalSeconds(Decimal count, Call& call) {
  if (count.scale > kMicroDigits && count.unscaled % Ten(count.scale - kMicroDigits) != 0)
    throw Invalid("a timestamp cannot hold less than a microsecond");
  return Fitting(Multiply(count, {kMicrosPerSecond}, 0), call.result);
}

void FromAnySeconds(Batch& batch) {
  const DataType& type = batch.call.types[0];
  if (type.is_integral()) return RunRows<FromCount<kMicrosPerSecond>>(batch);
  type.is_floating() ? RunRows<FromRealSeconds>(batch) : RunRows<FromDecimalSeconds>(batch);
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
  std::optional<int64_t> time = MakeTime(hour, minute, 0);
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
  std::optional<int64_t> time = MakeTime(hour, minute, 0);
  if (!time || micros < 0 || micros > kMicrosPerMinute) {
    const bool is_leap = time && micros / kMicrosPerSecond == 60;
    throw NoSuchTime(hour, minute, micros)
        .As(is_leap ? "INVALID_FRACTION_OF_SECOND" : kOutOfBounds);
  }
  return JoinTimestamp(call, DateOf(year, month, day), *time + micros, zone);
}

using Count = std::optional<int64_t>;

Int128 MicrosOf(Count hours, Count minutes, Count micros) {
  return Int128{hours.value_or(0) * 60 + minutes.value_or(0)} * kMicrosPerMinute +
         micros.value_or(0);
}

int64_t MakeMonths(Count years, Count months, Call& call) {
  return static_cast<int64_t>(Fitting(years.value_or(0) * 12 + months.value_or(0), call.result));
}

int64_t MakeDuration(Count days, Count hours, Count minutes, Count micros, Call& call) {
  const Int128 sum = Int128{days.value_or(0)} * kMicrosPerDay + MicrosOf(hours, minutes, micros);
  return static_cast<int64_t>(Fitting(sum, call.result));
}

Int128 MakeInterval(Count years, Count months, Count weeks, Count days, Count hours, Count minutes,
                    Count micros) {
  const int64_t all_months = years.value_or(0) * 12 + months.value_or(0);
  const int64_t all_days = weeks.value_or(0) * 7 + days.value_or(0);
  if (!std::in_range<int32_t>(all_months) || !std::in_range<int32_t>(all_days))
    ThrowOverflow({kInt});
  const Int128 sum = MicrosOf(hours, minutes, micros);
  return std::bit_cast<Int128>(
      PackedInterval{static_cast<int32_t>(all_months), static_cast<int32_t>(all_days),
                     IsLong(sum) ? static_cast<int64_t>(sum) : CheckedLong(sum)});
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

// clang-format off
constexpr auto kDateConversions = std::to_array<Function>({
    Typed<ToTime<false>>("to_date", kToDate, {.refine = CastType}),
    Typed<ToTime<false>>("to_timestamp to_timestamp_ltz", kToInstant, {.refine = CastType}),
    Typed<ToTime<false>>("to_timestamp_ntz", "any, string? -> timestamp_ntz", {.refine = CastType}),
    Typed<ToTime<true>>("try_to_date", kToDate, {.refine = SourceType}),
    Typed<ToTime<true>>("try_to_timestamp", kToInstant, {.refine = SourceType}),
    Typed<ToTimeOfDay>("to_time", kToTimeOfDay),
    Typed<TryToTimeOfDay>("try_to_time", kToTimeOfDay),
    Typed<ToSeconds>("to_unix_timestamp unix_timestamp", "any, string? -> bigint", {.refine = SourceType}),
    Typed<Format>("date_format", "timestamp, string -> string", {.refine = ShowsNoNanoseconds}),
    Typed<Format>("to_char to_varchar", "timestamp, string -> string; any, string -> string", {.refine = DatesOnly}),
    Typed<FromSeconds>("from_unixtime", "bigint, string? -> string"),
    Typed<SameDays>("unix_date", "date -> int"),
    Typed<SameDays>("date_from_unix_date", "int -> date"),
    Typed<CountOf<kMicrosPerSecond>>("unix_seconds", "timestamp -> bigint"),
    Typed<CountOf<1000>>("unix_millis", "timestamp -> bigint"),
    Typed<CountOf<1>>("unix_micros", "timestamp -> bigint"),
    Typed<FromAnySeconds>("timestamp_seconds", "N -> timestamp"),
    Typed<FromCount<1000>>("timestamp_millis", "I -> timestamp"),
    Typed<FromCount<1>>("timestamp_micros", "I -> timestamp"),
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
    Typed<MakeMonths>("make_ym_interval", "int?, int? -> Y"),
    Typed<MakeDuration>("make_dt_interval", "int?, int?, int?, decimal? -> H", {.refine = SecondsType<3, 18>}),
    Typed<MakeInterval>("make_interval", kMakeInterval, {.refine = SecondsType<6, 18>}),
    Typed<MakeInterval>("try_make_interval", kMakeInterval, {.refine = SecondsType<6, 18>, .nulls = kTry}),
});
// clang-format on

}  // namespace

std::span<const Function> DateConversions() { return kDateConversions; }

}  // namespace bergy::spark
