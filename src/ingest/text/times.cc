#include "ingest/text/times.h"

#include "base/scanner.h"
#include "ingest/text/numbers.h"
#include "spark/types/date_pattern.h"
#include "spark/types/times.h"

namespace bergy::ingest {
namespace {

using enum DateOrder;

bool Skip(Scanner& in, char c) {
  if (!in.rest.starts_with(c)) return false;
  in.rest.remove_prefix(1);
  return true;
}

// Returns how many digits it had, up to 5.
int TakeNumber(Scanner& in, int& value) {
  size_t count = 0;
  for (value = 0; count < 5 && count < in.rest.size() && IsDigit(in.rest[count]); ++count)
    value = value * 10 + (in.rest[count] - '0');
  in.rest.remove_prefix(count);
  return static_cast<int>(count);
}

bool TakeMonthName(Scanner& in, int& month) {
  if (in.rest.size() < 3) return false;
  for (month = 1; month <= 12; ++month) {
    const std::string_view name = spark::MonthName(month);
    if ((in.rest[0] | ' ') != (name[0] | ' ')) continue;
    if (in.Accept(name) || in.Accept(name.substr(0, 3))) return true;
  }
  return false;
}

bool TakeDate(Scanner& in, Moment& moment) {
  auto& [first, second, third] = moment.numbers;
  const int first_digits = TakeNumber(in, first);
  if (first_digits == 0) {
    if (!TakeMonthName(in, first)) return false;
    moment.order = kMonthFirst;
  }
  moment.separator = in.done() ? '\0' : in.Take(1)[0];
  const char separator = moment.separator;
  if (separator != '-' && separator != '/' && separator != '.' && separator != ' ') return false;
  const int second_digits = TakeNumber(in, second);
  if (second_digits == 0 && (moment.order || !TakeMonthName(in, second))) return false;
  if (second_digits == 0) moment.order = kDayFirst;
  if (second_digits > 2 || (separator == ' ' && !moment.order)) return false;
  if (moment.order) Skip(in, ',');
  if (!Skip(in, separator)) return false;
  const int third_digits = TakeNumber(in, third);
  if (first_digits == 4) {
    moment.order = kYearFirst;
    return third_digits == 2 || (third_digits == 1 && separator != '.');
  }
  moment.short_year = third_digits == 2;
  return first_digits <= 2 && (third_digits == 4 || moment.short_year);
}

std::optional<int64_t> TakeTime(Scanner& in) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  int64_t nanos = 0;
  if (TakeNumber(in, hour) == 0 || !Skip(in, ':') || TakeNumber(in, minute) != 2)
    return std::nullopt;
  if (Skip(in, ':')) {
    if (TakeNumber(in, second) != 2) return std::nullopt;
    if (Skip(in, '.') || Skip(in, ',')) nanos = in.Billionths(9);
  }
  if (!in.done()) {
    if (!Skip(in, ' ')) in.Accept("\u202F");
    if (const bool is_morning = in.Accept("am"); is_morning || in.Accept("pm")) {
      if (hour < 1 || hour > 12) return std::nullopt;
      hour = hour % 12 + (is_morning ? 0 : 12);
    }
  }
  const std::optional<int64_t> micros = MakeTime(hour, minute, second);
  if (!micros) return std::nullopt;
  return *micros * spark::kNanosPerMicro + nanos;
}

}  // namespace

DateOrder Moment::Used(DateOrder assumed) const {
  // In 26-Mar-04, either number may be the year.
  const bool may_turn = short_year && order == kDayFirst && assumed == kYearFirst;
  return may_turn ? assumed : order.value_or(assumed);
}

int Moment::Year(DateOrder assumed) const {
  const int year = numbers[Used(assumed) == kYearFirst ? 0 : 2];
  return short_year ? first_year + (year + 100 - first_year % 100) % 100 : year;
}

std::optional<int64_t> Moment::Days(DateOrder assumed) const {
  const DateOrder used = Used(assumed);
  if (used == kYearFirst && !order && !short_year) return std::nullopt;
  const int day = numbers[used == kDayFirst ? 0 : used == kMonthFirst ? 1 : 2];
  return MakeDate(Year(assumed), numbers[used == kMonthFirst ? 0 : 1], day);
}

// Most cells of a time column come this way, twice.
[[gnu::flatten]] std::optional<Moment> ReadMoment(std::string_view text) {
  Scanner in{text};
  Moment moment;
  if (!TakeDate(in, moment)) return std::nullopt;
  if (in.done()) return moment;
  if (!Skip(in, ' ') && !Skip(in, 'T') && !in.Accept(", ")) return std::nullopt;
  moment.nanos = TakeTime(in);
  if (!moment.nanos) return std::nullopt;
  if (in.done()) return moment;
  Skip(in, ' ');
  const bool is_utc = in.rest == "Z" || in.rest == "UTC" || in.rest == "GMT";
  moment.offset = is_utc ? 0 : spark::ReadOffset(in.rest);
  if (!moment.offset) return std::nullopt;
  return moment;
}

std::optional<int64_t> ReadTimeOfDay(std::string_view text) {
  Scanner in{text};
  const std::optional<int64_t> nanos = TakeTime(in);
  return in.done() ? nanos : std::nullopt;
}

}  // namespace bergy::ingest
