// Integers as the bits of bitmaps, each of which is a bucket of 32,768 of them.

#include <array>
#include <bit>

#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/groups.h"

namespace bergy::spark {
namespace {

constexpr int64_t kBits = 32768;

int64_t BucketNumber(int64_t value) { return value > 0 ? (value - 1) / kBits + 1 : value / kBits; }
int64_t BitPosition(int64_t value) { return value > 0 ? (value - 1) % kBits : -(value % kBits); }

int64_t CountBitmap(std::string_view bitmap) {
  int64_t count = 0;
  for (const char byte : bitmap) count += std::popcount(static_cast<uint8_t>(byte));
  return count;
}

// The bits that any of some bitmaps has, or that all have. One that is short ends in zeros.
template <bool NeedsAll>
class Combined {
 public:
  void Add(std::string_view bitmap) {
    for (size_t i = 0; i < bits_.size(); ++i) {
      const char byte = i < bitmap.size() ? bitmap[i] : '\0';
      bits_[i] = static_cast<char>(NeedsAll ? bits_[i] & byte : bits_[i] | byte);
    }
  }

  void Merge(const Combined& other) { Add(other.bits_); }
  std::string Result(const Call& /*call*/) const { return bits_; }

 protected:
  std::string bits_ = std::string(kBits / 8, NeedsAll ? '\xFF' : '\0');
};

class Constructed : public Combined<false> {
 public:
  void Add(int64_t position) {
    if (position < 0 || position >= kBits)
      throw Invalid("a position in a bitmap must be from 0 to {}, not {}", kBits - 1, position)
          .As("INVALID_BITMAP_POSITION");
    bits_[position / 8] = static_cast<char>(bits_[position / 8] | 1 << position % 8);
  }
};

constexpr auto kBitmaps = std::to_array<Function>({
    Typed<BucketNumber>("bitmap_bucket_number", "bigint -> bigint"),
    Typed<BitPosition>("bitmap_bit_position", "bigint -> bigint"),
    Typed<CountBitmap>("bitmap_count", "binary! -> bigint"),
    Accumulated<Constructed>("bitmap_construct_agg", "bigint -> binary"),
    Accumulated<Combined<false>>("bitmap_or_agg", "binary! -> binary"),
    Accumulated<Combined<true>>("bitmap_and_agg", "binary! -> binary"),
});

}  // namespace

std::span<const Function> Bitmaps() { return kBitmaps; }

}  // namespace bergy::spark
