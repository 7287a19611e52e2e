#pragma once

#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace bergy {

inline constexpr int kMostDigits = 38;  // of a decimal

struct ScaledNumber {
  Int128 unscaled = 0;
  bool is_exact = true;  // otherwise it was rounded, with halves away from zero
};

// Text such as -1.5E+3, with `scale` digits after the point. Nothing if it is no number, or if it
// then has more than 38 digits.
std::optional<ScaledNumber> ParseScaled(std::string_view text, int scale);

}  // namespace bergy
