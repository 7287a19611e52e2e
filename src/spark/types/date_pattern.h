#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spark/types/zone.h"

namespace bergy::spark {

// In English. Months count from 1, and weekdays from 0 for Monday.
std::string_view MonthName(int64_t month);
std::string_view WeekdayName(int64_t weekday);
int64_t Weekday(int64_t days);

// One of Spark's patterns, such as yyyy-MM-dd'T'HH:mm[:ss]. Times are in microseconds.
class DatePattern {
 public:
  // Throws kInvalid for a pattern that Spark refuses.
  explicit DatePattern(std::string_view pattern);

  const std::string& text() const { return text_; }

  std::string Format(int64_t instant, const Zone& zone) const;
  void Append(int64_t instant, const Zone& zone, std::string& text) const;

  struct Parsed {
    int64_t local = 0;
    std::optional<Zone> zone;  // if the text has one
  };

  // Nothing unless all of the text fits.
  std::optional<Parsed> Parse(std::string_view text) const;

  // A quick way to the local time that Parse gives, for a pattern of text and the likes of yyyy,
  // MM, dd, HH, mm and ss. It gives nothing for any other, and for some text that Parse takes.
  std::optional<int64_t> ParseFixed(std::string_view text) const;

  struct Part {
    char letter = 0;  // or 0 for text, or '[' and ']' around what is optional
    size_t count = 1;
    std::string text;
    bool is_number = false;
    size_t width = 0;     // of a number that is read with just so many digits
    size_t reserved = 0;  // the digits that such numbers need right after this part
  };

 private:
  std::string text_;
  std::vector<Part> parts_;
  std::string layout_;  // for ParseFixed: the text, with the place of its field for each digit
  bool has_era_ = false;
  char only_for_printing_ = 0;  // the first such letter
};

}  // namespace bergy::spark
