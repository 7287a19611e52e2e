#include "base/calendar.h"

#include <fmt/format.h>

#include <chrono>
#include <vector>

#include "base/text.h"

namespace bergy {
namespace {

// The calendar repeats every 400 years, so std::chrono only ever sees one such era.
constexpr int64_t kYearsPerEra = 400;
constexpr int64_t kDaysPerEra = 146'097;

std::optional<int64_t> ParseDigits(std::string_view text, int64_t most) {
  if (text.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
  const std::optional<int64_t> value = ParseInteger(text);
  return value && *value <= most ? value : std::nullopt;
}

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

std::optional<int64_t> ParseDate(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::vector<std::string> parts = Split(text, '-');
  if (parts.size() != 3) return std::nullopt;
  const auto year = ParseDigits(parts[0], 5'000'000);
  const auto month = ParseDigits(parts[1], 12);
  const auto day = ParseDigits(parts[2], 31);
  if (!year || !month || !day || *month == 0) return std::nullopt;
  const int64_t days = DaysFromCivil(
      {negative ? -*year : *year, static_cast<unsigned>(*month), static_cast<unsigned>(*day)});
  if (CivilFromDays(days).day != *day) return std::nullopt;
  return days;
}

std::optional<int64_t> ParseTime(std::string_view text) {
  std::string fraction;
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    fraction = text.substr(point + 1);
    text = text.substr(0, point);
  }
  if (fraction.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  fraction.resize(6, '0');
  std::vector<std::string> parts = Split(text, ':');
  if (parts.size() == 2) parts.emplace_back("0");
  if (parts.size() != 3) return std::nullopt;
  const auto hour = ParseDigits(parts[0], 23);
  const auto minute = ParseDigits(parts[1], 59);
  const auto second = ParseDigits(parts[2], 59);
  const auto micros = ParseDigits(fraction, kMicrosPerSecond);
  if (!hour || !minute || !second || !micros) return std::nullopt;
  return ((*hour * 60 + *minute) * 60 + *second) * kMicrosPerSecond + *micros;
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
