#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/calendar.h"
#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// Dates, times and timestamps: how a cast reads them, and how they move.
namespace bergy::spark {

inline constexpr int64_t kNanosPerMicro = 1000;

inline constexpr int kMicroDigits = 6;

// TIME(precision). Its values are in microseconds from midnight, whatever the precision.
inline DataType TimeOf(int precision = kMicroDigits) { return {Kind::kTime, precision}; }

// Drops the digits that a TIME of this type does not have.
int64_t TruncateTime(int64_t micros, const DataType& type);

std::optional<int64_t> ReadDate(std::string_view text);

// Such as 13:05, 13:05:30.25 or 1:05 PM.
std::optional<int64_t> ReadTime(std::string_view text);

// A value of one of the timestamp types. Those without a zone ignore any that the text has.
std::optional<int64_t> ReadTimestamp(std::string_view text, const DataType& type, const Zone& zone);

// 'epoch', 'now', 'today', 'yesterday' or 'tomorrow' as a date or timestamp, where `now` is an
// instant in microseconds. They have a meaning only in constants, so a cast does not read them.
std::optional<int64_t> ReadSpecialTime(std::string_view text, const DataType& type,
                                       const Zone& zone, int64_t now);

// What the clocks of `zone` show at a value of any date, time or timestamp type, in microseconds.
int64_t LocalTime(int64_t value, const DataType& type, const Zone& zone);

// A date or timestamp as another. Nothing if it is out of range.
std::optional<int64_t> ConvertTime(int64_t value, const DataType& from, const DataType& to,
                                   const Zone& zone);

// A day past the end of the new month becomes its last.
int64_t AddMonths(int64_t days, int64_t months);

// Months and days go by the calendar, in `zone` if the type has one, and microseconds do not.
int64_t MoveTimestamp(int64_t value, const DataType& type, const Zone& zone, int64_t months,
                      int64_t days, int64_t micros);

}  // namespace bergy::spark
