#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <string_view>
#include <utility>

// The generators that Spark uses, so that a seed gives the same values as it does there. Each gives
// up to 32 bits at a time.
namespace bergy::spark {

// Java's own.
class Congruential {
 public:
  explicit Congruential(int64_t seed) : state_(static_cast<uint64_t>(seed) ^ kFactor) {}

  uint32_t Bits(int count) {
    state_ = state_ * kFactor + 11;
    return static_cast<uint32_t>(state_ << 16 >> (64 - count));
  }

 private:
  static constexpr uint64_t kFactor = 0x5DEECE66D;

  uint64_t state_;  // only the low 48 bits count
};

// The seeds of these two are bytes, which for a number are its eight in big-endian order.
class XorShift {
 public:
  explicit XorShift(std::string_view seed);

  uint32_t Bits(int count) {
    state_ ^= state_ << 21;
    state_ ^= state_ >> 35;
    state_ ^= state_ << 4;
    return static_cast<uint32_t>(state_ & ((uint64_t{1} << count) - 1));
  }

 private:
  uint64_t state_;
};

class Twister {
 public:
  explicit Twister(std::string_view seed);

  uint32_t Bits(int count) { return static_cast<uint32_t>(engine_() >> (32 - count)); }

 private:
  std::mt19937 engine_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the constructor seeds it
};

// Values from such bits, as the documentation of java.util.Random specifies them.
template <typename Source>
class Random : public Source {
 public:
  using Source::Bits;
  using Source::Source;

  // From 0 up to 1.
  double Real() {
    const uint64_t high = Bits(26);
    return static_cast<double>(high << 27 | Bits(27)) * 0x1p-53;
  }

  uint32_t Below(uint32_t end) {
    if ((end & (end - 1)) == 0) return static_cast<uint32_t>(uint64_t{end} * Bits(31) >> 31);
    const uint32_t even_end = (1U << 31) / end * end;
    uint32_t bits = Bits(31);
    while (bits >= even_end) bits = Bits(31);
    return bits % end;
  }

  // Marsaglia's polar method, which makes two at a time.
  double Normal() {
    while (!spare_) {
      const double x = 2 * Real() - 1;
      const double y = 2 * Real() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double stretch = std::sqrt(-2 * std::log(square) / square);
      spare_ = y * stretch;
      return x * stretch;
    }
    return *std::exchange(spare_, std::nullopt);
  }

 private:
  std::optional<double> spare_;
};

}  // namespace bergy::spark
