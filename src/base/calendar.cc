#include "base/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "base/scanner.h"

namespace bergy {
namespace {

// The calendar repeats every 400 years, so std::chrono only ever sees one such era.
constexpr int64_t kYearsPerEra = 400;
constexpr int64_t kDaysPerEra = 146'097;

}  // namespace

CivilDate CivilFromDays(int64_t days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{FloorMod(days, kDaysPerEra)}}};
  return {static_cast<int>(date.year()) + FloorDiv(days, kDaysPerEra) * kYearsPerEra,
          static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day())};
}

int64_t DaysFromCivil(CivilDate date) {
  const std::chrono::sys_days in_era{
      std::chrono::year{static_cast<int>(FloorMod(date.year, kYearsPerEra))} /
      std::chrono::month{date.month} / std::chrono::day{date.day}};
  return in_era.time_since_epoch().count() + FloorDiv(date.year, kYearsPerEra) * kDaysPerEra;
}

std::optional<int64_t> MakeDate(int64_t year, int64_t month, int64_t day) {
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

std::string FormatDate(int64_t days) {
  const CivilDate date = CivilFromDays(days);
  const char* sign = date.year < 0 ? "-" : date.year > 9999 ? "+" : "";
  return fmt::format("{}{:04}-{:02}-{:02}", sign, std::abs(date.year), date.month, date.day);
}

std::string FormatTime(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  std::string text =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (micros % kMicrosPerSecond != 0) {
    text += fmt::format(".{:06}", micros % kMicrosPerSecond);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

std::string FormatTimestamp(int64_t micros, char separator) {
  return FormatDate(FloorDiv(micros, kMicrosPerDay)) + separator +
         FormatTime(FloorMod(micros, kMicrosPerDay));
}

std::optional<int64_t> TakeIsoDate(Scanner& in, size_t most_year_digits) {
  const int sign = in.Sign();
  const std::optional<int64_t> year = in.Number(4, most_year_digits);
  std::array<std::optional<int64_t>, 2> parts = {1, 1};
  for (std::optional<int64_t>& part : parts) {
    if (!in.done()) part = in.Accept("-") ? in.Number(1, 2) : std::nullopt;
  }
  if (!year || !parts[0] || !parts[1]) return std::nullopt;
  return MakeDate(sign * *year, *parts[0], *parts[1]);
}

std::optional<int64_t> TakeIsoTime(Scanner& in) {
  std::array<std::optional<int64_t>, 3> parts = {in.Number(1, 2), 0, 0};
  for (size_t i = 1; i < parts.size() && !in.done(); ++i)
    parts[i] = in.Accept(":") ? in.Number(1, 2) : std::nullopt;
  if (!parts[0] || !parts[1] || !parts[2]) return std::nullopt;
  return MakeTime(*parts[0], *parts[1], *parts[2]);
}

std::optional<int64_t> ParseDate(std::string_view text) {
  Scanner in{text};
  const std::optional<int64_t> days = TakeIsoDate(in, 7);
  return days && in.done() && std::ranges::count(text.substr(1), '-') == 2 ? days : std::nullopt;
}

std::optional<int64_t> ParseTime(std::string_view text) {
  Scanner in{text};
  const std::optional<int64_t> time = TakeIsoTime(in);
  const int64_t nanos = in.Accept(".") ? in.Billionths() : 0;
  if (!time || !in.done() || text.find(':') == std::string_view::npos) return std::nullopt;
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
