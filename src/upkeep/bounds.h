#pragma once

#include <cstdint>

#include "iceberg/scan/column_range.h"

namespace bergy {

enum class BrokenBound : uint8_t { kNone, kLower, kUpper };

// The bound of `range` that leaves out some of the values from `least` to `greatest`. Both of those
// are null if there are no values.
inline BrokenBound FindBrokenBound(const ColumnRange& range, const Literal& least,
                                   const Literal& greatest) {
  if (least.is_null()) return BrokenBound::kNone;
  if (CompareAsSql(least, range.lower) < 0) return BrokenBound::kLower;
  const bool is_above = !range.upper.is_null() && CompareAsSql(greatest, range.upper) > 0;
  return is_above ? BrokenBound::kUpper : BrokenBound::kNone;
}

}  // namespace bergy
