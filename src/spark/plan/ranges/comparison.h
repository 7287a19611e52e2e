#pragma once

#include <optional>
#include <vector>

#include "spark/plan/ranges/range_set.h"
#include "spark/plan/ranges/step.h"

namespace bergy::bound {

// A function of one column.
struct Subject {
  Expr column;              // or a field of one
  std::vector<Step> steps;  // the outermost first
};

// The values of a column for which a condition may be true.
struct Solution {
  RangeSet values;
  bool has_null = false;
  bool is_exact = true;  // it is true for all of them
};

// A longer list gives only the ranges of its span, as the engine is slow to plan with so many.
inline constexpr size_t kMostConstants = 1000;

// Of a subject with constants.
struct Comparison {
  enum class Kind : uint8_t { kLess, kLessOrEqual, kBetween, kIn };

  Subject subject;
  Kind kind = Kind::kIn;
  std::vector<Literal> constants;  // not null, and for kIn in order
  bool is_negated = false;
  bool passes_null = false;

  // The shortest of its steps' cycles, or INT64_MAX if they have none.
  int64_t Cycle() const;

  // Searches `within`, by halving it until the bounds on the subject decide each part. Values for
  // which the subject fails are kept, so that the comparison still meets them.
  Solution Solve(const RangeSet& within);
};

}  // namespace bergy::bound
