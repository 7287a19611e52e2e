#include "spark/functions/text/hashes.h"

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include <cmath>

#include "base/murmur3.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr uint64_t kSeed = 42;

[[gnu::always_inline]] inline uint64_t SparkMurmur3(std::string_view bytes, uint64_t seed) {
  return Murmur3Hash(bytes, static_cast<uint32_t>(seed), MurmurTail::kSignedWords);
}

uint64_t SeededXxHash(std::string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

template <auto Hash>
uint64_t MixedParts(Item value, const DataType& type, uint64_t seed);

template <auto Hash>
[[gnu::always_inline]] inline uint64_t Mixed(Item value, const DataType& type, uint64_t seed) {
  const auto of = [seed](auto number) __attribute__((always_inline)) {
    return Hash({reinterpret_cast<const char*>(&number), sizeof number}, seed);
  };
  if (value.is_null()) return seed;
  switch (type.kind) {
    case kBoolean:
    case kByte:
    case kShort:
    case kInt:
    case kDate:
    case kMonths:
      return of(static_cast<int32_t>(value.integer()));
    case kLong:
    case kLocal:
    case kInstant:
    case kDuration:
      return of(value.integer());
    case kFloat:
      return of(std::isnan(value.real()) ? NAN : static_cast<float>(value.real() + 0.0));
    case kDouble:
      return of(std::isnan(value.real()) ? double{NAN} : value.real() + 0.0);
    case kDecimal:
      return type.precision <= 18 ? of(static_cast<int64_t>(value.unscaled()))
                                  : Hash(ShortestDecimalBytes(value.unscaled()), seed);
    case kString:
    case kBinary:
      return Hash(value.text(), seed);
    case kArray:
    case kStruct:
      return MixedParts<Hash>(value, type, seed);
    default:
      throw Unsupported("the hash of a {} is not supported", ToString(type));
  }
}

template <auto Hash>
uint64_t MixedParts(Item value, const DataType& type, uint64_t seed) {
  for (size_t i = 0; i < value.parts(); ++i)
    seed = Mixed<Hash>(value.part(i), type.children[type.kind == kArray ? 0 : i], seed);
  return seed;
}

// Each value's hash is the seed of the next.
template <auto Hash>
uint64_t Fold(const Others& values, const Call& call) {
  uint64_t seed = kSeed;
  for (size_t i = 0; i < values.size(); ++i) seed = Mixed<Hash>(values[i], call.types[i], seed);
  return seed;
}

}  // namespace

int32_t Murmur3(Others values, Call& call) {
  return static_cast<int32_t>(Fold<SparkMurmur3>(values, call));
}

int64_t XxHash64(Others values, Call& call) {
  return static_cast<int64_t>(Fold<SeededXxHash>(values, call));
}

uint64_t XxHash64Of(std::string_view bytes) { return SeededXxHash(bytes, kSeed); }

uint64_t XxHash64Of(const Literal& value, const DataType& type) {
  return Mixed<SeededXxHash>(Item::Of(value), type, kSeed);
}

}  // namespace bergy::spark
