#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spark/types/data_type.h"

// Intervals in text. An amount is in months or in microseconds, by its type.
namespace bergy::spark {

struct Interval {
  DataType type;
  int64_t amount = 0;
};

// The amount of one of them.
int64_t UnitSize(Unit unit);

// Text such as "1 day -2 hours". Throws kInvalid.
Interval ReadUnits(std::string_view text);

// The same as a value of kCalendar, which may have any units together.
std::optional<Literal> ReadCalendarInterval(std::string_view text);

// Text such as "1 02:03", which has just the fields of `type`.
std::optional<int64_t> ReadFields(std::string_view text, const DataType& type);

// Spark's condition for text that ReadFields does not take.
std::string_view ConditionOfBadFields(const DataType& type);

// What CAST reads: that, or a whole literal such as "INTERVAL '1 02:03' DAY TO MINUTE".
std::optional<int64_t> ReadInterval(std::string_view text, const DataType& type);

std::string FormatInterval(const Literal& value, const DataType& type);

}  // namespace bergy::spark
