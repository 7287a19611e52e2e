#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/decimal_text.h"
#include "ingest/options.h"

namespace bergy::ingest {

// A number as people write it, with every digit kept.
struct Number {
  Int128 digits = 0;  // with no zeros at the end of a fraction, and no sign
  int count = 0;      // of those digits, from the first that is not zero
  int scale = 0;      // how many places the point is to their left
  int written_scale = 0;
  bool negative = false;
  bool has_exponent = false;
  bool has_mark = false;   // a point or a comma, in either role
  bool zero_led = false;   // as 007 is
  bool like_code = false;  // as that is, and +4930123 and 12E3

  int whole_digits() const { return digits == 0 ? 0 : std::max(count - scale, 0); }

  // These give nothing if a digit would be lost.
  std::optional<int64_t> ToLong() const;
  std::optional<Int128> ToDecimal(int precision, int decimal_scale) const;
  std::optional<double> ToReal(bool is_float) const;

  bool FitsDouble() const;
};

// Takes groups of thousands, an exponent, and a minus that is typographic, comes last or is a pair
// of brackets. There may be 38 digits.
std::optional<Number> ReadNumber(std::string_view text, DecimalMark mark);

// NaN and the infinities.
std::optional<double> ReadNonFinite(std::string_view text);

// Without the spaces around it, no-break ones included.
std::string_view Bare(std::string_view text);

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The commonest case, quickly: just digits, few enough for a double, and no leading zero.
inline std::optional<int64_t> ReadPlainInteger(std::string_view text) {
  if (text.empty() || text.size() > 15 || (text[0] == '0' && text.size() > 1)) return std::nullopt;
  int64_t value = 0;
  for (const char c : text) {
    if (!IsDigit(c)) return std::nullopt;
    value = value * 10 + (c - '0');
  }
  return value;
}

}  // namespace bergy::ingest
