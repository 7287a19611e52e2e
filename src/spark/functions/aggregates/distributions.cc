// Aggregates that count how often each value comes.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/chance/random.h"
#include "spark/functions/groups.h"
#include "spark/types/order.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Counts = std::map<Literal, int64_t, Before>;

void AddCounts(const Counts& from, Counts& to) {
  for (const auto& [value, count] : from) to[value] = CheckedLong(Int128{to[value]} + count);
}

// Among values that come equally often, the second argument asks for the greatest or the least.
class Mode {
 public:
  static void Bind(Binding& call) { call.result = AsNullable(call.types[0]); }

  void Add(const Literal& value) { ++counts_[value]; }
  void Merge(const Mode& other) { AddCounts(other.counts_, counts_); }

  Literal Result(const Call& call) const {
    if (counts_.empty()) return {};
    constexpr auto kCount = &Counts::value_type::second;
    return call.values[1].boolean()
               ? std::ranges::max_element(counts_.rbegin(), counts_.rend(), {}, kCount)->first
               : std::ranges::max_element(counts_, {}, kCount)->first;
  }

 private:
  Counts counts_;
};

// Of values that each stand for some rows. The fractions come last.
class WeightedPercentile {
 public:
  void Add(double value, int64_t rows) {
    if (rows < 0)
      throw Invalid("the frequency of a value in percentile cannot be {}", rows)
          .As("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION");
    if (rows > 0) counts_[value] = CheckedLong(Int128{counts_[value]} + rows);
  }

  void Merge(const WeightedPercentile& other) { AddCounts(other.counts_, counts_); }

  Literal Result(const Call& call) const {
    if (counts_.empty() || call.values[2].is_null()) return {};
    if (!call.result.is_nested()) return At(call.real(2));
    Literal::List all;
    for (const Literal& fraction : call.list(2)) all.emplace_back(At(fraction.real()));
    return Literal(std::move(all));
  }

 private:
  double ValueOfRow(double row) const {
    for (const auto& [value, count] : counts_) {
      row -= static_cast<double>(count);
      if (row < 0) return value.real();
    }
    return counts_.rbegin()->first.real();
  }

  double At(double fraction) const {
    double rows = 0;
    for (const auto& [value, count] : counts_) rows += static_cast<double>(count);
    const double place = (rows - 1) * fraction;
    const double below = ValueOfRow(std::floor(place));
    const double above = ValueOfRow(std::ceil(place));
    if (below == above) return below;
    return (std::ceil(place) - place) * below + (place - std::floor(place)) * above;
  }

  Counts counts_;
};

// Ben-Haim and Tom-Tov's streaming histogram: while there are too many bins, the nearest two merge.
class Histogram {
 public:
  static void Bind(Binding& call) {
    Bounded(call, 1, 2, INT32_MAX, 0, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
    if (call.types[0].kind == kCalendar) throw call.Mismatch();
    call.result = ArrayOf(StructOf({"x", "y"}, {AsNullable(call.types[0]), {kDouble}}));
  }

  explicit Histogram(const Call& call) : most_(call.integer(1)), type_(call.types[0]) {}

  void Add(const Literal& value) {
    const double x = type_.is_floating() ? value.real() : ToReal(ExactValue(value, type_));
    const auto place = std::ranges::lower_bound(bins_, TotalOrderKey(x + 0.0), {}, Key);
    if (place != bins_.end() && place->x == x) {
      ++place->height;
    } else {
      bins_.insert(place, {x, 1});
      Shrink();
    }
  }

  void Merge(const Histogram& other) {
    bins_.insert(bins_.end(), other.bins_.begin(), other.bins_.end());
    std::ranges::stable_sort(bins_, {}, Key);
    Shrink();
  }

  Literal Result(const Call& /*call*/) const {
    Literal::List all;
    for (const Bin& bin : bins_) all.emplace_back(Literal::List{Typed(bin.x), bin.height});
    return all.empty() ? Literal() : Literal(std::move(all));
  }

 private:
  struct Bin {
    double x = 0;
    double height = 0;
  };

  static int64_t Key(const Bin& bin) { return TotalOrderKey(bin.x + 0.0); }

  Literal Typed(double x) const {
    if (type_.is_floating()) return type_.kind == kFloat ? static_cast<float>(x) : x;
    if (type_.kind == kDecimal) return Checked(Rescale(ShortestDecimal(x), type_.scale), type_);
    return x >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(x, -0x1p63));
  }

  // Among pairs that are equally near, each has the same chance.
  size_t NearestPair() {
    const auto gap = [&](size_t i) { return bins_[i + 1].x - bins_[i].x; };
    size_t nearest = 0;
    double ties = 1;
    for (size_t i = 1; i + 1 < bins_.size(); ++i) {
      if (gap(i) < gap(nearest)) {
        nearest = i;
        ties = 1;
      } else if (gap(i) == gap(nearest) && random_.Real() <= 1 / ++ties) {
        nearest = i;
      }
    }
    return nearest;
  }

  void Shrink() {
    while (std::ssize(bins_) > most_) {
      const auto left = bins_.begin() + static_cast<ptrdiff_t>(NearestPair());
      const Bin right = left[1];
      const double height = left->height + right.height;
      *left = {left->x * (left->height / height) + right.x / height * right.height, height};
      bins_.erase(left + 1);
    }
  }

  static constexpr int64_t kSparksSeed = 31183;

  int64_t most_;
  DataType type_;
  std::vector<Bin> bins_;  // in order
  Random<Congruential> random_{kSparksSeed};
};

// clang-format off
constexpr auto kDistributions = std::to_array<Function>({
    Accumulated<Mode>("_mode", "any, boolean -> void"),
    Accumulated<WeightedPercentile>("_percentile", "double, I, double -> double; double, I, array<double> -> array<double>"),
    Accumulated<Histogram>("histogram_numeric", "N, int -> void; W, int -> void"),
});
// clang-format on

}  // namespace

std::span<const Function> Distributions() { return kDistributions; }

}  // namespace bergy::spark
