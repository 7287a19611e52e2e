#pragma once

#include <optional>

#include "spark/functions/function.h"
#include "spark/plan/bound_expression.h"

namespace bergy::bound {

// The least and the greatest that a value can be. Null is no bound.
struct Bounds {
  Literal least;
  Literal most;
};

// A call or a cast with one operand that is not constant, whose results follow the order of that
// operand at least for a while. It gives NULL for NULL.
class Step {
 public:
  // Nothing if `value` is not of that kind.
  static std::optional<Step> Of(const Expr& value, const spark::Zone& zone);

  const Expr& operand() const { return node_->operands[place_]; }

  // Whether it is a cast that keeps every integer as it is.
  bool widens() const;

  // The shortest time in which its results repeat, in microseconds, as those of `month` do in a
  // year. 0 if they never do.
  int64_t cycle() const { return cycle_; }

  // Bounds on its results for all operands within the given ones, which are exact for a single
  // value. If it fails or gives NULL at a bound, this gives nothing or throws kInvalid. An overflow
  // that happens only on a side that has no bound is overlooked.
  std::optional<Bounds> Over(Bounds given);

  enum class Order : uint8_t {
    kRises,
    kFalls,
    kShifts,     // by an amount that a change of clocks in any zone may alter
    kTruncates,  // to the start of a unit on the session's clocks
    kSpells,     // as text that starts with the year
  };

 private:
  Literal At(int64_t given);
  bool IsSteady(int64_t first, int64_t last);
  std::optional<Bounds> Between(const Bounds& given);

  Expr node_;
  size_t place_ = 0;
  Order order_ = Order::kRises;
  int64_t cycle_ = 0;
  spark::Call call_;
};

// How many of a date's or a timestamp's units make a day.
int64_t UnitsPerDay(const DataType& type);

}  // namespace bergy::bound
