#include "base/decimal_text.h"

#include <algorithm>
#include <utility>

#include "base/scanner.h"

namespace bergy {

std::optional<ScaledNumber> ParseScaled(std::string_view text, int scale) {
  constexpr Int128 kTenTo19 = 10'000'000'000'000'000'000U;
  constexpr Int128 kLimit = kTenTo19 * kTenTo19;
  Scanner in{text};
  const int sign = in.Sign();
  const std::string_view whole = in.Take(in.CountDigits());
  const std::string_view fraction = in.Accept(".") ? in.Take(in.CountDigits()) : "";
  const int64_t point = std::ssize(whole);
  const int64_t count = point + std::ssize(fraction);
  const auto digit = [&](int64_t i) {
    return i < point ? whole[i] - '0' : i < count ? fraction[i - point] - '0' : 0;
  };
  std::optional<int64_t> exponent;
  if (in.done()) {
    exponent = 0;
  } else if (in.Accept("e")) {
    exponent = ParseInteger(in.rest);
  }
  if (count == 0 || !exponent || !std::in_range<int32_t>(*exponent)) return std::nullopt;
  const int64_t kept = point + *exponent + scale;
  constexpr int64_t kDigitsOfLong = 18;
  int64_t start = 0;
  int64_t i = 0;
  for (; i < std::min(kept, kDigitsOfLong); ++i) start = start * 10 + digit(i);
  Int128 value = start;
  for (; i < kept && (value != 0 || i < count); ++i) {
    if (value >= kLimit / 10) return std::nullopt;
    value = value * 10 + digit(i);
  }
  if (kept >= 0 && digit(kept) >= 5) ++value;
  if (value >= kLimit) return std::nullopt;
  while (i < count && digit(i) == 0) ++i;
  return ScaledNumber{sign < 0 ? -value : value, i >= count};
}

}  // namespace bergy
