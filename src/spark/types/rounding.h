#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "spark/types/numbers.h"

// The steps of exact arithmetic that are short enough to go inline in a loop over rows.
namespace bergy::spark {

inline constexpr int kLongDigits = 18;

template <typename T, size_t Count>
inline constexpr auto kPowersOfTen = [] {
  std::array<T, Count> powers{1};
  for (size_t i = 1; i < Count; ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Up to the 38th power.
inline Int128 Ten(int exponent) { return kPowersOfTen<Int128, kMostDigits + 1>[exponent]; }

// The powers that a double holds exactly.
inline constexpr auto& kRealPowers = kPowersOfTen<double, 23>;

inline bool IsLong(Int128 value) { return value == static_cast<int64_t>(value); }

// Whether a whole number or an unscaled decimal is a value of an exact type.
[[gnu::always_inline]] inline bool Fits(Int128 value, const DataType& type) {
  if (type.kind == Kind::kDecimal)
    return value < Ten(type.precision) && value > -Ten(type.precision);
  if (type.kind == Kind::kInt || type.kind == Kind::kDate || type.kind == Kind::kMonths)
    return value == static_cast<int32_t>(value);
  if (type.kind == Kind::kByte) return value == static_cast<int8_t>(value);
  return type.kind == Kind::kShort ? value == static_cast<int16_t>(value) : IsLong(value);
}

// As Checked, and not boxed.
[[noreturn]] void ThrowOverflow(const DataType& type);

inline Int128 Fitting(Int128 value, const DataType& type) {
  if (!Fits(value, type)) ThrowOverflow(type);
  return value;
}

inline Int128 Fitting(const std::optional<Int128>& value, const DataType& type) {
  if (!value) ThrowOverflow(type);
  return Fitting(*value, type);
}

// Whether a size that is not whole rounds up. `rest` is what is left over, and `lack` what that
// lacks of a unit.
template <typename T>
[[gnu::always_inline]] inline bool RoundsAway(Rounding rounding, bool negative, bool odd, T rest,
                                              T lack) {
  switch (rounding) {
    case Rounding::kHalfUp:
      return rest >= lack;
    case Rounding::kHalfEven:
      return (rest > lack) | ((rest == lack) & odd);
    case Rounding::kFloor:
      return negative & (rest != 0);
    case Rounding::kCeiling:
      return !negative & (rest != 0);
    default:
      return false;
  }
}

// For a divisor that is not 0.
[[gnu::always_inline]] inline Int128 Quotient(Int128 a, Int128 b, Rounding rounding) {
  const bool negative = (a < 0) != (b < 0);
  const auto divided = [&](auto above, auto below) -> Int128 {
    const auto size = above / below;
    const auto rest = above - size * below;
    return size + (RoundsAway(rounding, negative, (size & 1) != 0, rest, below - rest) ? 1 : 0);
  };
  const auto above = static_cast<UInt128>(a < 0 ? -a : a);
  const auto below = static_cast<UInt128>(b < 0 ? -b : b);
  const Int128 size = (above | below) >> 64 == 0
                          ? divided(static_cast<uint64_t>(above), static_cast<uint64_t>(below))
                          : divided(above, below);
  return negative ? -size : size;
}

// The same as Rescale.
[[gnu::always_inline]] inline std::optional<Int128> QuickRescale(
    Decimal value, int scale, Rounding rounding = Rounding::kHalfUp) {
  const int dropped = value.scale - scale;
  if (dropped > 0 && dropped <= kMostDigits)
    return Quotient(value.unscaled, Ten(dropped), rounding);
  if (dropped <= 0 && dropped >= -kLongDigits && IsLong(value.unscaled))
    return Int128{static_cast<int64_t>(value.unscaled)} * static_cast<int64_t>(Ten(-dropped));
  return Rescale(value, scale, rounding);
}

// The same as ToReal, for a double.
inline double QuickReal(Decimal value) {
  // Both operands are exact, so the one rounding is the right one.
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  if (value.unscaled < kLargestExact && value.unscaled > -kLargestExact &&
      static_cast<size_t>(value.scale) < kRealPowers.size())
    return static_cast<double>(static_cast<int64_t>(value.unscaled)) / kRealPowers[value.scale];
  return ToReal(value);
}

// Nothing if it is no bigint. As in Spark, the first double past the largest counts as that.
inline std::optional<int64_t> WholePartOf(double value) {
  constexpr double kLimit = 0x1p63;
  if (!(std::abs(value) <= kLimit)) return std::nullopt;
  return value == kLimit ? INT64_MAX : static_cast<int64_t>(value);
}

// What ShortestDecimal(value) rounds to at `scale`, with no need for its digits. It gives nothing
// unless the result is short. The number halfway to the next result then has at most 15 digits, so
// those are the shortest that give its double, and the doubles compare as the decimals do.
template <Rounding How>
std::optional<int64_t> QuickRound(double value, int scale) {
  static_assert(How == Rounding::kHalfUp || How == Rounding::kHalfEven);
  if (static_cast<size_t>(scale) >= kRealPowers.size()) return std::nullopt;
  const double size = std::abs(value);
  const double scaled = size * kRealPowers[scale];
  if (!(scaled < 1e14)) return std::nullopt;
  const auto below = static_cast<int64_t>(scaled);
  const double half = (static_cast<double>(below) + 0.5) / kRealPowers[scale];
  const int64_t rounded = below + (RoundsAway(How, false, (below & 1) != 0, size, half) ? 1 : 0);
  return value < 0 ? -rounded : rounded;
}

}  // namespace bergy::spark
