// Statistics from the moments about the mean, which are updated as in Pébay, "Formulas for robust,
// one-pass parallel computation of covariances and arbitrary-order statistical moments".

#include <array>
#include <cmath>

#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/groups.h"

namespace bergy::spark {
namespace {

// The `Power`th moment, in units of the population's standard deviation.
template <int Power>
class Moment {
 public:
  void Add(double value) {
    Moment one;
    one.count_ = 1;
    one.mean_ = value;
    Merge(one);
  }

  void Merge(const Moment& other) {
    if (other.count_ == 0) return;
    const double a = count_;
    const double b = other.count_;
    count_ += b;
    const double gap = other.mean_ - mean_;
    const double step = gap / count_;
    const double spread = gap * step * a * b;
    fourth_ += other.fourth_ + spread * step * step * (a * a - a * b + b * b) +
               6 * step * step * (a * a * other.second_ + b * b * second_) +
               4 * step * (a * other.third_ - b * third_);
    third_ += other.third_ + spread * step * (a - b) + 3 * step * (a * other.second_ - b * second_);
    second_ += other.second_ + spread;
    mean_ = a == 0 ? other.mean_ : mean_ + step * b;
  }

  Literal Result(const Call& /*call*/) const {
    if (second_ == 0) return {};
    if (Power == 4) return count_ * fourth_ / (second_ * second_) - 3;
    return std::sqrt(count_) * third_ / std::sqrt(second_ * second_ * second_);
  }

 private:
  double count_ = 0;
  double mean_ = 0;
  // Sums of powers of the distances from the mean.
  double second_ = 0;
  double third_ = 0;
  double fourth_ = 0;
};

// Of pairs of numbers: the means, and the sums of products of the distances from them.
struct Pairs {
  void Add(double y, double x) {
    const double x_gap = x - x_mean;
    const double y_gap = y - y_mean;
    ++count;
    x_mean += x_gap / count;
    y_mean += y_gap / count;
    xx += x_gap * (x - x_mean);
    yy += y_gap * (y - y_mean);
    xy += y_gap * (x - x_mean);
  }

  void Merge(const Pairs& other) {
    if (count == 0) *this = {.x_mean = other.x_mean, .y_mean = other.y_mean};
    if (other.count == 0) return;
    const double x_gap = other.x_mean - x_mean;
    const double y_gap = other.y_mean - y_mean;
    const double share = other.count / (count + other.count);
    xx += other.xx + x_gap * x_gap * count * share;
    yy += other.yy + y_gap * y_gap * count * share;
    xy += other.xy + x_gap * y_gap * count * share;
    x_mean += x_gap * share;
    y_mean += y_gap * share;
    count += other.count;
  }

  double count = 0;
  double x_mean = 0;
  double y_mean = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
};

template <Literal (*Of)(const Pairs&)>
class OfPairs {
 public:
  void Add(double y, double x) { pairs_.Add(y, x); }
  void Merge(const OfPairs& other) { pairs_.Merge(other.pairs_); }
  Literal Result(const Call& /*call*/) const { return pairs_.count == 0 ? Literal() : Of(pairs_); }

 private:
  Pairs pairs_;
};

template <double Pairs::* Sum>
Literal Products(const Pairs& pairs) {
  return pairs.*Sum;
}

Literal Slope(const Pairs& pairs) { return pairs.xx == 0 ? Literal() : pairs.xy / pairs.xx; }

Literal Intercept(const Pairs& pairs) {
  return pairs.xx == 0 ? Literal() : pairs.y_mean - pairs.xy / pairs.xx * pairs.x_mean;
}

Literal Correlation(const Pairs& pairs) {
  if (pairs.count < 2) return {};
  if (pairs.xx * pairs.yy == 0)
    throw Invalid("division by zero: corr of values that do not vary").As("DIVIDE_BY_ZERO");
  return pairs.xy / std::sqrt(pairs.xx * pairs.yy);
}

Literal Determination(const Pairs& pairs) {
  if (pairs.xx == 0) return {};
  const double correlation = pairs.yy == 0 ? 1 : pairs.xy / std::sqrt(pairs.xx * pairs.yy);
  return correlation * correlation;
}

constexpr std::string_view kOfPairs = "double, double -> double";

constexpr auto kStatistics = std::to_array<Function>({
    Accumulated<Moment<3>>("skewness", "double -> double"),
    Accumulated<Moment<4>>("kurtosis", "double -> double"),
    Accumulated<OfPairs<Correlation>>("corr", kOfPairs),
    Accumulated<OfPairs<Determination>>("regr_r2", kOfPairs),
    Accumulated<OfPairs<Slope>>("regr_slope", kOfPairs),
    Accumulated<OfPairs<Intercept>>("regr_intercept", kOfPairs),
    Accumulated<OfPairs<Products<&Pairs::xx>>>("regr_sxx", kOfPairs),
    Accumulated<OfPairs<Products<&Pairs::xy>>>("regr_sxy", kOfPairs),
    Accumulated<OfPairs<Products<&Pairs::yy>>>("regr_syy", kOfPairs),
});

}  // namespace

std::span<const Function> Statistics() { return kStatistics; }

}  // namespace bergy::spark
