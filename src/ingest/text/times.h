#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/options.h"

namespace bergy::ingest {

// A date as people write it, and perhaps a time. Which of its numbers is the day may be open.
struct Moment {
  std::array<int, 3> numbers{};
  std::optional<DateOrder> order;  // if the way that it is written tells
  char separator = 0;
  bool short_year = false;
  int first_year = 1969;          // of the hundred that a short one may be
  std::optional<int64_t> nanos;   // from midnight
  std::optional<int64_t> offset;  // from UTC, in microseconds

  int Year(DateOrder assumed) const;

  // From 1970, or nothing if there is no such day. `assumed` applies if it has no `order`.
  std::optional<int64_t> Days(DateOrder assumed) const;

 private:
  DateOrder Used(DateOrder assumed) const;
};

// 2026-03-04, 2026/3/4, 04.03.2026, 3/4/26, 4 Mar 2026, 04-Mar-26 or March 4, 2026.
std::optional<Moment> ReadMoment(std::string_view text);

// Nanoseconds from midnight, for 22:15, 22:15:00.5 or 10:15 PM.
std::optional<int64_t> ReadTimeOfDay(std::string_view text);

}  // namespace bergy::ingest
