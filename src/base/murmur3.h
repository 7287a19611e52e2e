#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace bergy {

// How the bytes after the last whole word are mixed in.
enum class MurmurTail : uint8_t {
  kStandard,
  kSignedWords,  // each as a word of its own, as Spark's hash() does
};

// MurmurHash3, x86, 32 bits.
inline uint32_t Murmur3Hash(std::string_view bytes, uint32_t seed = 0,
                            MurmurTail tail = MurmurTail::kStandard) {
  uint32_t hash = seed;
  const auto scramble = [](uint32_t word) {
    return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
  };
  const auto mix = [&](uint32_t word) {
    hash = std::rotl(hash ^ scramble(word), 13) * 5 + 0xE6546B64U;
  };
  const auto size = static_cast<uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) mix(LoadLittleEndian<uint32_t>(bytes));
  if (tail == MurmurTail::kSignedWords) {
    for (const char byte : bytes) mix(static_cast<int8_t>(byte));
  } else {
    uint32_t last = 0;
    for (size_t i = bytes.size(); i-- > 0;) last = (last << 8) | static_cast<uint8_t>(bytes[i]);
    hash ^= scramble(last);
  }
  hash ^= size;
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

}  // namespace bergy
