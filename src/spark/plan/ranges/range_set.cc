#include "spark/plan/ranges/range_set.h"

#include <algorithm>
#include <span>

#include "spark/plan/build.h"

namespace bergy::bound {
namespace {

// A scan skips row groups and pages by an OR of plain comparisons, and not by an OR of ANDs. So a
// set is written as its gaps. Each row meets every such test, so a large set is first halved.
constexpr size_t kMostRangesInTurn = 8;

Expr Compared(const Expr& column, Operator op, int64_t value) {
  return Compare(op, {column, ConstantOf(value, column->type)});
}

void AddGaps(const Expr& column, std::span<const Range> set, std::vector<Expr>& tests) {
  const auto before_gap = [&](size_t i) {
    return Compared(column, Operator::kLess, set[i - 1].last + 1);
  };
  const auto after_gap = [&](size_t i) {
    return Compared(column, Operator::kGreaterOrEqual, set[i].first);
  };
  if (set.size() <= kMostRangesInTurn) {
    for (size_t i = 1; i < set.size(); ++i) tests.push_back(Or({before_gap(i), after_gap(i)}));
    return;
  }
  const size_t half = set.size() / 2;
  std::vector<Expr> lower = {before_gap(half)};
  std::vector<Expr> upper = {after_gap(half)};
  AddGaps(column, set.first(half), lower);
  AddGaps(column, set.subspan(half), upper);
  tests.push_back(Or({And(std::move(lower)), And(std::move(upper))}));
}

}  // namespace

Range AllValuesOf(const DataType& type) {
  switch (type.kind) {
    case spark::Kind::kByte:
      return {INT8_MIN, INT8_MAX};
    case spark::Kind::kShort:
      return {INT16_MIN, INT16_MAX};
    case spark::Kind::kInt:
    case spark::Kind::kDate:
      return {INT32_MIN, INT32_MAX};
    default:
      return {INT64_MIN, INT64_MAX};
  }
}

void Append(RangeSet& set, Range range) {
  if (set.empty() || Int128{set.back().last} + 1 < range.first) {
    set.push_back(range);
  } else {
    set.back().last = std::max(set.back().last, range.last);
  }
}

RangeSet Union(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  RangeSet set;
  for (const Range range : ranges) Append(set, range);
  return set;
}

Expr IsWithin(const Expr& column, const RangeSet& set) {
  if (set.empty()) return Boolean(false);
  // Only a list of values can skip the partitions of a bucket transform.
  if (std::ranges::all_of(set, [](Range range) { return range.first == range.last; })) {
    std::vector<Expr> operands = {column};
    for (const Range range : set) operands.push_back(ConstantOf(range.first, column->type));
    return Compare(set.size() == 1 ? Operator::kEqual : Operator::kIn, std::move(operands));
  }
  const Range all = AllValuesOf(column->type);
  std::vector<Expr> tests;
  if (set.front().first > all.first)
    tests.push_back(Compared(column, Operator::kGreaterOrEqual, set.front().first));
  if (set.back().last < all.last)
    tests.push_back(Compared(column, Operator::kLess, set.back().last + 1));
  AddGaps(column, set, tests);
  return tests.empty() ? IsNotNull(column) : And(std::move(tests));
}

}  // namespace bergy::bound
