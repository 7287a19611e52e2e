#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace bergy {

// For a value below 100. Returns where the digits end.
inline char* PutTwoDigits(char* out, uint32_t value) {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 100> pairs{};
    for (int i = 0; i < 100; ++i)
      pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
    return pairs;
  }();
  std::memcpy(out, kPairs[value].data(), 2);
  return out + 2;
}

}  // namespace bergy
