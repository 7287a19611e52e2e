#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The proleptic Gregorian calendar, over all the years that 64-bit microseconds reach, which is
// more than std::chrono::year does.
namespace bergy {

struct Scanner;

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// Division that rounds down, for a positive divisor.
template <typename T>
constexpr T FloorDiv(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

template <typename T>
constexpr T FloorMod(T value, T divisor) {
  const T remainder = value % divisor;
  return remainder < 0 ? remainder + divisor : remainder;
}

struct CivilDate {
  int64_t year = 1970;
  unsigned month = 1;
  unsigned day = 1;
};

CivilDate CivilFromDays(int64_t days);
int64_t DaysFromCivil(CivilDate date);

// Nothing if there is no such day.
std::optional<int64_t> MakeDate(int64_t year, int64_t month, int64_t day);

// Microseconds from midnight. Nothing if there is no such time.
std::optional<int64_t> MakeTime(int64_t hour, int64_t minute, int64_t second);

// ISO 8601. Fractions of a second have no trailing zeros.
std::string FormatDate(int64_t days);
std::string FormatTime(int64_t micros);
std::string FormatTimestamp(int64_t micros, char separator);

// yyyy, yyyy-m or yyyy-m-d. Only the last may have anything after it.
std::optional<int64_t> TakeIsoDate(Scanner& in, size_t most_year_digits);

// h, h:m or h:m:s, in microseconds. Only the last may have anything after it.
std::optional<int64_t> TakeIsoTime(Scanner& in);

// All of `text`. A date must have its day, and a time its minute.
std::optional<int64_t> ParseDate(std::string_view text);
std::optional<int64_t> ParseTime(std::string_view text);

// Applies an offset from UTC, if the text has one.
std::optional<int64_t> ParseTimestamp(std::string_view text);

int64_t NowMillis();

}  // namespace bergy
