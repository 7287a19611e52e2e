#include "base/decimal_text.h"

#include <string>
#include <utility>

#include "base/scanner.h"

namespace bergy {

std::optional<ScaledNumber> ParseScaled(std::string_view text, int scale) {
  constexpr Int128 kTenTo19 = 10'000'000'000'000'000'000U;
  constexpr Int128 kLimit = kTenTo19 * kTenTo19;
  Scanner in{text};
  const int sign = in.Sign();
  std::string digits(in.Take(in.CountDigits()));
  const int64_t point = std::ssize(digits);
  if (in.Accept(".")) digits += in.Take(in.CountDigits());
  std::optional<int64_t> exponent;
  if (in.done()) {
    exponent = 0;
  } else if (in.Accept("e")) {
    exponent = ParseInteger(in.rest);
  }
  if (digits.empty() || !exponent || !std::in_range<int32_t>(*exponent)) return std::nullopt;
  const int64_t kept = point + *exponent + scale;
  Int128 value = 0;
  for (int64_t i = 0; i < kept && (value != 0 || i < std::ssize(digits)); ++i) {
    if (value >= kLimit / 10) return std::nullopt;
    value = value * 10 + (i < std::ssize(digits) ? digits[i] - '0' : 0);
  }
  if (kept >= 0 && kept < std::ssize(digits) && digits[kept] >= '5') ++value;
  if (value >= kLimit) return std::nullopt;
  const size_t first_lost = digits.find_first_not_of('0', kept < 0 ? 0 : kept);
  return ScaledNumber{sign * value, first_lost == std::string::npos};
}

}  // namespace bergy
