#include "spark/functions/text/hashes.h"

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include <cmath>

#include "base/murmur3.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Hash = uint64_t (*)(std::string_view bytes, uint64_t seed);

constexpr uint64_t kSeed = 42;

uint64_t SparkMurmur3(std::string_view bytes, uint64_t seed) {
  return Murmur3Hash(bytes, static_cast<uint32_t>(seed), MurmurTail::kSignedWords);
}

std::string HashedBytes(const Literal& value, const DataType& type) {
  switch (type.kind) {
    case kBoolean:
      return LittleEndianBytes(int32_t{value.boolean() ? 1 : 0});
    case kByte:
    case kShort:
    case kInt:
    case kDate:
    case kMonths:
      return LittleEndianBytes(static_cast<int32_t>(value.integer()));
    case kLong:
    case kLocal:
    case kInstant:
    case kDuration:
      return LittleEndianBytes(value.integer());
    case kFloat:
      return LittleEndianBytes(value.is_nan() ? NAN : static_cast<float>(value.real() + 0.0));
    case kDouble:
      return LittleEndianBytes(value.is_nan() ? double{NAN} : value.real() + 0.0);
    case kDecimal:
      return type.precision <= 18 ? LittleEndianBytes(static_cast<int64_t>(value.unscaled()))
                                  : ShortestDecimalBytes(value.unscaled());
    case kString:
    case kBinary:
      return value.bytes();
    default:
      throw Unsupported("the hash of a {} is not supported", ToString(type));
  }
}

// Each value's hash is the seed of the next.
uint64_t Fold(Hash hash, const Literal::List& values, const std::vector<DataType>& types,
              uint64_t seed) {
  for (size_t i = 0; i < values.size(); ++i) {
    const DataType& type = types[i % types.size()];
    if (values[i].is_null()) continue;
    seed = type.kind == kArray || type.kind == kStruct
               ? Fold(hash, values[i].list(), type.children, seed)
               : hash(HashedBytes(values[i], type), seed);
  }
  return seed;
}

}  // namespace

Literal Murmur3(Call& call) {
  return static_cast<int32_t>(Fold(SparkMurmur3, call.values, call.types, kSeed));
}

Literal XxHash64(Call& call) {
  const Hash hash = [](std::string_view bytes, uint64_t seed) -> uint64_t {
    return XXH64(bytes.data(), bytes.size(), seed);
  };
  return static_cast<int64_t>(Fold(hash, call.values, call.types, kSeed));
}

uint64_t XxHash64Of(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), kSeed); }

uint64_t XxHash64Of(const Literal& value, const DataType& type) {
  return XxHash64Of(HashedBytes(value, type));
}

}  // namespace bergy::spark
