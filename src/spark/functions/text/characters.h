#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "spark/functions/results.h"

// Valid UTF-8, by its code points.
namespace bergy::spark {

std::vector<std::string_view> Characters(std::string_view text);

// Of the first character, or 0 if there is none.
char32_t FirstCodePoint(std::string_view text);

inline bool IsAscii(std::string_view text) {
  const char* at = text.data();
  const size_t size = text.size();
  uint64_t bits = 0;
  if (size >= 8) {
    for (size_t i = 0; i + 8 < size; i += 8) bits |= LoadAt<uint64_t>(at + i, 0);
    bits |= LoadAt<uint64_t>(at + size - 8, 0);
  } else if (size >= 4) {
    bits = LoadAt<uint32_t>(at, 0) | LoadAt<uint32_t>(at + size - 4, 0);
  } else if (size > 0) {
    bits = static_cast<uint8_t>(at[0] | at[size / 2] | at[size - 1]);
  }
  return (bits & 0x8080808080808080) == 0;
}

inline int64_t CountCharacters(std::string_view text) {
  return static_cast<int64_t>(IsAscii(text) ? text.size() : Utf8Length(text));
}

// As Java counts: a character of four bytes is two.
inline int64_t CountUtf16(std::string_view text) {
  return CountCharacters(text) +
         std::ranges::count_if(text, [](char c) { return (c & 0xF8) == 0xF0; });
}

// The first `count` characters.
inline std::string_view FirstCharacters(std::string_view text, size_t count) {
  if (text.size() <= count) return text;
  // Looking further than need be takes a branch that is easier to predict.
  const size_t checked = std::min(text.size(), count | 15);
  return IsAscii({text.data(), checked}) ? std::string_view(text.data(), count)
                                         : Utf8Prefix(text, count);
}

// As text.find(part, from).
inline size_t Find(std::string_view text, std::string_view part, size_t from = 0) {
  if (part.size() <= 1 || text.size() > from + 256 || text.size() < part.size() + 7)
    return part.size() == 1 ? text.find(part[0], from) : text.find(part, from);
  // Eight places at a time, by the part's first and last bytes.
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t first = kOnes * static_cast<uint8_t>(part.front());
  const uint64_t last = kOnes * static_cast<uint8_t>(part.back());
  for (const size_t places = text.size() - part.size() + 1; from < places; from += 8) {
    const size_t start = std::min(from, places - 8);
    const uint64_t differs = (LoadAt<uint64_t>(text.data() + start, 0) ^ first) |
                             (LoadAt<uint64_t>(text.data() + start + part.size() - 1, 0) ^ last);
    for (uint64_t hits = (differs - kOnes) & ~differs & kOnes << 7; hits != 0; hits &= hits - 1) {
      const size_t at = start + std::countr_zero(hits) / 8;
      if (at >= from && std::memcmp(text.data() + at, part.data(), part.size()) == 0) return at;
    }
  }
  return std::string_view::npos;
}

// By Unicode's full rules, for no language in particular. `out` must be empty.
std::string_view ToUpper(std::string_view text, TextWriter& out);
std::string_view ToLower(std::string_view text, TextWriter& out);
std::string LowerCased(std::string_view text);

}  // namespace bergy::spark
