// The sketches that Spark defines itself.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/murmur3.h"
#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/chance/random.h"
#include "spark/functions/groups.h"
#include "spark/functions/text/hashes.h"
#include "spark/types/order.h"

namespace bergy::spark {
namespace {

constexpr std::string_view kOutOfRange = "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE";

double Fraction(const Binding& call, size_t i, double end) {
  const Literal given = call.RequiredConstant(i);
  if (!given.is_null() && given.real() > 0 && given.real() < end) return given.real();
  throw Invalid("argument {} of {} must be above 0 and below {}", i + 1, call.name, end)
      .As(given.is_null() ? "DATATYPE_MISMATCH.UNEXPECTED_NULL" : kOutOfRange);
}

// HyperLogLog, with the hash and the registers that Spark has. The second argument is the relative
// standard error to allow.
template <typename Value>
class DistinctCount {
 public:
  static void Bind(Binding& call) {
    constexpr double kWorstError = 0.39;
    if (call.types.size() > 1)
      RequireBuildable(Int128{1} << std::min(IndexBits(Fraction(call, 1, kWorstError)), 64));
  }

  explicit DistinctCount(const Call& call)
      : bits_(IndexBits(call.size() > 1 ? call.real(1) : 0.05)),
        registers_(size_t{1} << bits_),
        type_(&call.types[0]) {}

  void Add(const Value& value) {
    const uint64_t hash = Hash(value);
    uint8_t& longest = registers_[hash >> (64 - bits_)];
    longest = std::max<int>(longest, std::min(std::countl_zero(hash << bits_), 64 - bits_) + 1);
  }

  void Merge(const DistinctCount& other) {
    for (size_t i = 0; i < registers_.size(); ++i)
      registers_[i] = std::max(registers_[i], other.registers_[i]);
  }

  int64_t Result(const Call& /*call*/) const {
    const auto size = static_cast<double>(registers_.size());
    const auto unused = static_cast<double>(std::ranges::count(registers_, 0));
    double sum = 0;
    for (const uint8_t longest : registers_) sum += 1 / static_cast<double>(int64_t{1} << longest);
    constexpr std::array kOfSmall = {0.673, 0.697, 0.709};
    const double scale =
        (bits_ < 7 ? kOfSmall[bits_ - 4] : 0.7213 / (1 + 1.079 / size)) * size * size;
    const double raw = scale / sum;
    if (unused > 0 && raw <= 2.5 * size) return std::llround(size * std::log(size / unused));
    if (raw >= 5 * size) return std::llround(raw);
    // Between those, Spark looks up the bias in tables. This is the correction in Ertl, "New
    // cardinality estimation algorithms for HyperLogLog sketches".
    double power = unused / size;
    for (double weight = size; power > 0; weight *= 2) sum += (power *= power) * weight;
    return std::llround(scale / sum);
  }

 private:
  static int IndexBits(double error) {
    return static_cast<int>(std::ceil(2 * (std::log(1.106) - std::log(error)) / std::numbers::ln2));
  }

  uint64_t Hash(const Value& value) const {
    if constexpr (std::is_integral_v<Value>) {
      return XxHash64Of(LittleEndianBytes(value));
    } else if constexpr (std::is_same_v<Value, Literal>) {
      return type_->is_numeric() ? XxHash64Of(value, *type_) : XxHash64Of(OrderKey(value));
    } else {
      return XxHash64Of(value);
    }
  }

  int bits_;
  std::vector<uint8_t> registers_;
  const DataType* type_;
};

// Takes a value, the error relative to the count of rows, the confidence in that, and a seed. The
// bytes are those that Spark's CountMinSketch reads.
template <typename Value>
class CountMin {
 public:
  static void Bind(Binding& call) {
    const double cells = Width(Fraction(call, 1, HUGE_VAL)) * Depth(Fraction(call, 2, 1));
    RequireBuildable(static_cast<Int128>(std::min(cells, 0x1p63)) * sizeof(int64_t));
    if (call.RequiredConstant(3).is_null())
      throw Invalid("the seed cannot be NULL").As("DATATYPE_MISMATCH.UNEXPECTED_NULL");
  }

  explicit CountMin(const Call& call)
      : width_(static_cast<int32_t>(Width(call.real(1)))),
        factors_(static_cast<size_t>(Depth(call.real(2)))),
        cells_(factors_.size() * width_) {
    Random<Congruential> random(static_cast<int32_t>(call.integer(3)));
    for (uint64_t& factor : factors_) factor = random.Below(INT32_MAX);
  }

  void Add(Value value) {
    ++rows_;
    if constexpr (std::is_integral_v<Value>) {
      for (size_t line = 0; line < factors_.size(); ++line) {
        const uint64_t product = factors_[line] * value;
        ++cells_[line * width_ + ((product + (product >> 32)) & INT32_MAX) % width_];
      }
    } else {
      const uint32_t first = Murmur3Hash(value, 0, MurmurTail::kSignedWords);
      const uint32_t step = Murmur3Hash(value, first, MurmurTail::kSignedWords);
      for (size_t line = 0; line < factors_.size(); ++line)
        ++cells_[line * width_ + std::abs(static_cast<int32_t>(first + line * step) % width_)];
    }
  }

  void Merge(const CountMin& other) {
    rows_ += other.rows_;
    std::ranges::transform(cells_, other.cells_, cells_.begin(), std::plus());
  }

  std::string Result(const Call& /*call*/) const {
    constexpr int kVersion = 1;
    std::string bytes = BigEndianBytes(kVersion, 4) + BigEndianBytes(rows_, 8) +
                        BigEndianBytes(factors_.size(), 4) + BigEndianBytes(width_, 4);
    for (const uint64_t factor : factors_) bytes += BigEndianBytes(factor, 8);
    for (const int64_t cell : cells_) bytes += BigEndianBytes(cell, 8);
    return bytes;
  }

 private:
  static double Width(double error) { return std::ceil(2 / error); }
  static double Depth(double confidence) {
    return std::ceil(-std::log1p(-confidence) / std::numbers::ln2);
  }

  int32_t width_;
  std::vector<uint64_t> factors_;  // of each line's hash
  std::vector<int64_t> cells_;
  int64_t rows_ = 0;
};

constexpr Function kNamed{.parameters = "column epsilon confidence seed"};

// clang-format off
constexpr auto kCountingSketches = std::to_array<Function>({
    Accumulated<DistinctCount<int32_t>>("approx_count_distinct", "boolean!, double? -> bigint; tinyint!, double? -> bigint; smallint!, double? -> bigint; int!, double? -> bigint; date!, double? -> bigint; Y, double? -> bigint"),
    Accumulated<DistinctCount<int64_t>>("approx_count_distinct", "bigint!, double? -> bigint; D!, double? -> bigint; H, double? -> bigint"),
    Accumulated<DistinctCount<std::string_view>>("approx_count_distinct", "S!, double? -> bigint"),
    Accumulated<DistinctCount<Literal>>("approx_count_distinct", "any, double? -> bigint"),
    Accumulated<CountMin<int64_t>>("count_min_sketch", "I!, double!, double!, I! -> binary", kNamed),
    Accumulated<CountMin<std::string_view>>("count_min_sketch", "S!, double!, double!, I! -> binary", kNamed),
});
// clang-format on

}  // namespace

std::span<const Function> CountingSketches() { return kCountingSketches; }

}  // namespace bergy::spark
