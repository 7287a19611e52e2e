// Integers as the bits of bitmaps, each of which is a bucket of 32,768 of them.

#include <array>
#include <bit>

#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

constexpr int64_t kBits = 32768;

int64_t BucketNumber(int64_t value) { return value > 0 ? (value - 1) / kBits + 1 : value / kBits; }
int64_t BitPosition(int64_t value) { return value > 0 ? (value - 1) % kBits : -(value % kBits); }

int64_t CountBits(std::string_view bitmap) {
  int64_t count = 0;
  for (const char byte : bitmap) count += std::popcount(static_cast<uint8_t>(byte));
  return count;
}

constexpr auto kFunctions = std::to_array<Function>({
    Typed<BucketNumber>("bitmap_bucket_number", "bigint -> bigint"),
    Typed<BitPosition>("bitmap_bit_position", "bigint -> bigint"),
    Typed<CountBits>("bitmap_count", "binary! -> bigint"),
});

}  // namespace

std::span<const Function> Bitmaps() { return kFunctions; }

}  // namespace bergy::spark
