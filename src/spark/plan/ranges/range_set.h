#pragma once

#include <cstdint>
#include <vector>

#include "spark/plan/bound_expression.h"

// Sets of the values of a column that is held as a whole number: an integer, a date or a timestamp.
namespace bergy::bound {

// With both of its ends.
struct Range {
  int64_t first = 0;
  int64_t last = 0;

  bool operator==(const Range&) const = default;
};

// In order, with a gap between each and the next.
using RangeSet = std::vector<Range>;

inline bool HasRanges(const DataType& type) { return type.is_integral() || type.is_datetime(); }

Range AllValuesOf(const DataType& type);

// `range` must not start before the last one of `set` does.
void Append(RangeSet& set, Range range);

// Of ranges in any order.
RangeSet Union(std::vector<Range> ranges);

// A condition that is true where the column has one of these values, and never if it is NULL.
Expr IsWithin(const Expr& column, const RangeSet& set);

}  // namespace bergy::bound
