#include "base/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <utility>

#include "base/calendar_text.h"
#include "base/digits.h"
#include "base/scanner.h"

namespace bergy {
namespace {

// Years are counted from March, so that a leap day comes last, and from so many eras of 400 years
// ago that no count is negative.
constexpr uint64_t kDaysPerEra = 146'097;
constexpr uint64_t kDaysPerFourYears = 1461;
constexpr uint64_t kErasBefore = uint64_t{1} << 32;
constexpr uint64_t kYearsBefore = 400 * kErasBefore;
constexpr uint64_t kDaysBefore1970 = kDaysPerEra * kErasBefore + 719'468;

// From March on, each five months have 153 days.
uint32_t DaysBeforeMonth(uint32_t from_march) { return (153 * from_march + 2) / 5; }

char* PutAfter(char separator, char* out, uint32_t value) {
  *out = separator;
  return PutTwoDigits(out + 1, value);
}

using TextRoom = std::array<char, kLongestTimestamp>;

// One or two digits after a separator, or -1. Text that has ended gives `otherwise`.
inline int64_t TakeField(Scanner& in, std::string_view separator, int64_t otherwise) {
  if (in.done()) return otherwise;
  return in.Accept(separator) ? in.Number(1, 2).value_or(-1) : -1;
}

}  // namespace

CivilDate CivilFromDays(int64_t days) {
  const uint64_t quarter_days = 4 * (static_cast<uint64_t>(days) + kDaysBefore1970) + 3;
  const auto in_century = static_cast<uint32_t>(quarter_days % kDaysPerEra) | 3;
  const uint32_t day = in_century % kDaysPerFourYears / 4;
  const uint32_t month = (5 * day + 2) / 153;
  const uint32_t is_next_year = month >= 10 ? 1 : 0;
  const uint64_t year = quarter_days / kDaysPerEra * 100 + in_century / kDaysPerFourYears;
  return {static_cast<int64_t>(year + is_next_year - kYearsBefore), month + 3 - 12 * is_next_year,
          day - DaysBeforeMonth(month) + 1};
}

int64_t DaysFromCivil(CivilDate date) {
  const uint32_t is_early = date.month <= 2 ? 1 : 0;
  const uint64_t year = static_cast<uint64_t>(date.year) + kYearsBefore - is_early;
  const uint64_t century = year / 100;
  return static_cast<int64_t>(year * kDaysPerFourYears / 4 - century + century / 4 +
                              DaysBeforeMonth(date.month - 3 + 12 * is_early) + date.day - 1 -
                              kDaysBefore1970);
}

[[gnu::flatten]] std::optional<int64_t> MakeDate(int64_t year, int64_t month, int64_t day) {
  if (month < 1 || month > 12 || day < 1 || day > 31 || !std::in_range<int32_t>(year))
    return std::nullopt;
  const int64_t days =
      DaysFromCivil({year, static_cast<unsigned>(month), static_cast<unsigned>(day)});
  if (!std::in_range<int32_t>(days) || (day > 28 && CivilFromDays(days).day != day))
    return std::nullopt;
  return days;
}

std::optional<int64_t> MakeTime(int64_t hour, int64_t minute, int64_t second) {
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
    return std::nullopt;
  return ((hour * 60 + minute) * 60 + second) * kMicrosPerSecond;
}

[[gnu::flatten]] char* PutDate(char* out, int64_t days) {
  const CivilDate date = CivilFromDays(days);
  if (date.year < 0 || date.year > 9999) {
    out = fmt::format_to(out, "{:+05}", date.year);
  } else {
    const auto year = static_cast<uint32_t>(date.year);
    out = PutTwoDigits(PutTwoDigits(out, year / 100), year % 100);
  }
  return PutAfter('-', PutAfter('-', out, date.month), date.day);
}

char* PutTime(char* out, int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  if (micros < 0 || micros > kMicrosPerDay) {
    out = fmt::format_to(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  } else {
    const auto count = static_cast<uint32_t>(seconds);
    out =
        PutAfter(':', PutAfter(':', PutTwoDigits(out, count / 3600), count / 60 % 60), count % 60);
  }
  const auto fraction = static_cast<uint32_t>(std::abs(micros % kMicrosPerSecond));
  if (fraction == 0) return out;
  out = PutAfter('.', out, fraction / 10'000);
  out = PutTwoDigits(PutTwoDigits(out, fraction / 100 % 100), fraction % 100);
  while (out[-1] == '0') --out;
  return out;
}

char* PutTimestamp(char* out, int64_t micros, char separator) {
  out = PutDate(out, FloorDiv(micros, kMicrosPerDay));
  *out = separator;
  return PutTime(out + 1, FloorMod(micros, kMicrosPerDay));
}

std::string FormatDate(int64_t days) {
  TextRoom text;
  return {text.data(), PutDate(text.data(), days)};
}

std::string FormatTime(int64_t micros) {
  TextRoom text;
  return {text.data(), PutTime(text.data(), micros)};
}

std::string FormatTimestamp(int64_t micros, char separator) {
  TextRoom text;
  return {text.data(), PutTimestamp(text.data(), micros, separator)};
}

[[gnu::flatten]] std::optional<int64_t> TakeIsoDate(Scanner& in, size_t most_year_digits) {
  const int sign = in.Sign();
  std::optional<int64_t> year = in.Number(4, most_year_digits);
  const int64_t month = TakeField(in, "-", 1);
  const int64_t day = TakeField(in, "-", 1);
  return year ? MakeDate(sign * *year, month, day) : std::nullopt;
}

[[gnu::flatten]] std::optional<int64_t> TakeIsoTime(Scanner& in) {
  const int64_t hour = in.Number(1, 2).value_or(-1);
  const int64_t minute = TakeField(in, ":", 0);
  return MakeTime(hour, minute, TakeField(in, ":", 0));
}

std::optional<int64_t> ParseDate(std::string_view text) {
  Scanner in{text};
  std::optional<int64_t> days = TakeIsoDate(in, 7);
  return days && in.done() && std::ranges::count(text.substr(1), '-') == 2 ? days : std::nullopt;
}

[[gnu::flatten]] std::optional<int64_t> ParseTime(std::string_view text) {
  Scanner in{text};
  std::optional<int64_t> time = TakeIsoTime(in);
  const int64_t nanos = in.Accept(".") ? in.Billionths() : 0;
  if (!time || !in.done() || std::ranges::find(text, ':') == text.end()) return std::nullopt;
  return *time + nanos / 1000;
}

std::optional<int64_t> ParseTimestamp(std::string_view text) {
  const size_t separator = text.find_first_of("T ");
  if (separator == std::string_view::npos) return std::nullopt;
  std::string_view clock = text.substr(separator + 1);
  std::optional<int64_t> offset = 0;
  if (const size_t zone = clock.find_first_of("Z+-"); zone != std::string_view::npos) {
    if (clock[zone] == 'Z' && zone + 1 < clock.size()) return std::nullopt;
    if (clock[zone] != 'Z') offset = ParseTime(clock.substr(zone + 1));
    if (offset && clock[zone] == '-') offset = -*offset;
    clock = clock.substr(0, zone);
  }
  const auto days = ParseDate(text.substr(0, separator));
  const auto time = ParseTime(clock);
  int64_t micros = 0;
  if (!days || !time || !offset || __builtin_mul_overflow(*days, kMicrosPerDay, &micros) ||
      __builtin_add_overflow(micros, *time - *offset, &micros)) {
    return std::nullopt;
  }
  return micros;
}

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace bergy
