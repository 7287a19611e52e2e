#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/calendar.h"
#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// Dates and timestamps: how a cast reads them, and how they move.
namespace bergy::spark {

inline constexpr int64_t kNanosPerMicro = 1000;

std::optional<int64_t> ReadDate(std::string_view text);

// A value of one of the timestamp types. Those without a zone ignore any that the text has.
std::optional<int64_t> ReadTimestamp(std::string_view text, const DataType& type, const Zone& zone);

// What the clocks of `zone` show at a value of any date or timestamp type, in microseconds.
int64_t LocalTime(int64_t value, const DataType& type, const Zone& zone);

// A value of any such type as another. Nothing if it is out of range.
std::optional<int64_t> ConvertTime(int64_t value, const DataType& from, const DataType& to,
                                   const Zone& zone);

// A day past the end of the new month becomes its last.
int64_t AddMonths(int64_t days, int64_t months);

// Months and days go by the calendar, in `zone` if the type has one, and microseconds do not.
int64_t MoveTimestamp(int64_t value, const DataType& type, const Zone& zone, int64_t months,
                      int64_t days, int64_t micros);

}  // namespace bergy::spark
