#include "spark/plan/ranges/comparison.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/calendar.h"

namespace bergy::bound {
namespace {

// Each adds ranges, and the work of finding them.
constexpr int64_t kMostCycles = 32;

constexpr int64_t kUsualSplits = 2000;
constexpr int64_t kSplitsPerConstant = 100;

enum class Verdict : uint8_t { kNever, kAlways, kOpen, kFails };

// Times outside these days are not searched: they are a little more than the years 0 to 9999, or
// a little less than all that nanoseconds reach.
Range SearchedValues(const DataType& type) {
  if (!type.is_datetime()) return AllValuesOf(type);
  const Range days = type.is_nanoseconds() ? Range{-106'000, 106'000} : Range{-720'000, 2'934'000};
  return {days.first * UnitsPerDay(type), days.last * UnitsPerDay(type) - 1};
}

class Search {
 public:
  explicit Search(Comparison& comparison)
      : test_(comparison),
        type_(comparison.subject.column->type),
        searched_(SearchedValues(type_)),
        splits_left_(kUsualSplits + kSplitsPerConstant * std::ssize(comparison.constants)) {}

  Solution Through(const RangeSet& within) && {
    const std::vector<int64_t> cuts = FirstCuts();
    for (Range rest : within) {
      for (const int64_t cut : cuts) {
        if (cut <= rest.first || cut > rest.last) continue;
        Visit({rest.first, cut - 1});
        rest.first = cut;
      }
      Visit(rest);
    }
    found_.has_null = test_.passes_null;
    return std::move(found_);
  }

 private:
  bool is_bare() const { return test_.subject.steps.empty(); }

  // The starts of parts, in order.
  std::vector<int64_t> FirstCuts() const {
    constexpr int64_t kDayIn2059 = 1 << 15;
    if (!is_bare()) {
      if (!type_.is_datetime()) return {0};
      return {searched_.first, 0, kDayIn2059 * UnitsPerDay(type_), searched_.last + 1};
    }
    std::vector<int64_t> cuts;
    for (const Literal& constant : test_.constants) {
      cuts.push_back(constant.integer());
      if (constant.integer() < INT64_MAX) cuts.push_back(constant.integer() + 1);
    }
    std::ranges::sort(cuts);
    return cuts;
  }

  void Visit(Range range) {
    const Verdict verdict = Judge(range);
    if (verdict == Verdict::kNever) return;
    if (verdict == Verdict::kAlways) return Append(found_.values, range);
    const auto fails = [&](int64_t value) { return Judge({value, value}) == Verdict::kFails; };
    if (range.first == range.last || range.first < searched_.first || range.last > searched_.last ||
        --splits_left_ < 0 ||
        (verdict == Verdict::kFails && fails(range.first) && fails(range.last))) {
      found_.is_exact = false;
      return Append(found_.values, range);
    }
    const int64_t middle = Middle(range);
    Visit({range.first, middle - 1});
    Visit({middle, range.last});
  }

  // Results mostly change at the start of a day, an hour or a minute, so those are tried first.
  int64_t Middle(Range range) const {
    const int64_t day = type_.is_datetime() ? UnitsPerDay(type_) : 1;
    for (const int64_t unit : {day, day / 24, day / (24 * 60), day / (24 * 60 * 60)}) {
      if (unit == 0) break;
      const Int128 first = FloorDiv(range.first, unit);
      const Int128 last = FloorDiv(range.last, unit);
      if (first < last) return static_cast<int64_t>((first + (last - first + 1) / 2) * unit);
    }
    return range.first + (range.last - range.first + 1) / 2;
  }

  Verdict Judge(Range range) {
    std::optional<Bounds> bounds = Bounds{range.first, range.last};
    if (!is_bare() && range.first < searched_.first) {
      bounds = Bounds{{}, searched_.first};
    } else if (!is_bare() && range.last > searched_.last) {
      bounds = Bounds{searched_.last + 1, {}};
    }
    try {
      for (Step& step : test_.subject.steps | std::views::reverse) {
        if (bounds) bounds = step.Over(*std::move(bounds));
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalid) throw;
      return Verdict::kFails;
    }
    if (!bounds) return Verdict::kFails;
    const std::optional<bool> holds = Holds(*bounds);
    if (!holds) return Verdict::kOpen;
    return *holds != test_.is_negated ? Verdict::kAlways : Verdict::kNever;
  }

  // For all values within the bounds, or for none.
  std::optional<bool> Holds(const Bounds& bounds) const {
    const auto& [least, most] = bounds;
    const std::vector<Literal>& constants = test_.constants;
    // Null is less than any value, which suits only the lower bound.
    const auto all_below = [&](const Literal& value) { return !most.is_null() && most < value; };
    const auto all_up_to = [&](const Literal& value) { return !most.is_null() && most <= value; };
    const auto decided = [](bool always, bool never) {
      return always || never ? std::optional(always) : std::nullopt;
    };
    switch (test_.kind) {
      case Comparison::Kind::kLess:
        return decided(all_below(constants[0]), least >= constants[0]);
      case Comparison::Kind::kLessOrEqual:
        return decided(all_up_to(constants[0]), least > constants[0]);
      case Comparison::Kind::kBetween:
        return decided(least >= constants[0] && all_up_to(constants[1]),
                       all_below(constants[0]) || least > constants[1]);
      default:
        const auto next = std::ranges::lower_bound(constants, least);
        if (next == constants.end() || all_below(*next)) return false;
        return decided(!most.is_null() && least == most, false);
    }
  }

  Comparison& test_;
  const DataType& type_;
  Range searched_;
  int64_t splits_left_;
  Solution found_;
};

}  // namespace

int64_t Comparison::Cycle() const {
  int64_t shortest = INT64_MAX;
  for (const Step& step : subject.steps) {
    if (step.cycle() > 0) shortest = std::min(shortest, step.cycle());
  }
  return shortest;
}

Solution Comparison::Solve(const RangeSet& within) {
  if (constants.size() > kMostConstants) {
    if (is_negated) return {within, passes_null, false};
    Comparison span{subject, Kind::kBetween, {constants.front(), constants.back()}};
    return {span.Solve(within).values, false, false};
  }
  if (const int64_t cycle = Cycle(); cycle != INT64_MAX) {
    const DataType& type = subject.column->type;
    Int128 units = 0;
    for (const Range range : within) units += Int128{range.last} - range.first;
    if (!type.is_datetime() || units * kMicrosPerDay / UnitsPerDay(type) / cycle > kMostCycles)
      return {within, passes_null, false};
  }
  return Search(*this).Through(within);
}

}  // namespace bergy::bound
