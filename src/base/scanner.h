#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"

namespace bergy {

// What is left of some text that is being parsed.
struct Scanner {
  std::string_view rest;

  bool done() const { return rest.empty(); }

  // In any letter case.
  bool Accept(std::string_view word) {
    // Bytes that differ by more than the bit for case settle it without a call.
    if (word.size() > rest.size() || (!word.empty() && ((rest[0] ^ word[0]) & ~0x20) != 0))
      return false;
    const bool is_same_byte = word.size() == 1 && rest[0] == word[0];
    if (!is_same_byte && !EqualsIgnoreCase(rest.substr(0, word.size()), word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  // -1 or 1.
  int Sign() {
    if (Accept("-")) return -1;
    Accept("+");
    return 1;
  }

  std::string_view Take(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::string_view While(std::string_view among) { return Take(rest.find_first_not_of(among)); }
  std::string_view Until(std::string_view among) { return Take(rest.find_first_of(among)); }

  size_t CountDigits() const {
    size_t count = 0;
    while (count < rest.size() && rest[count] >= '0' && rest[count] <= '9') ++count;
    return count;
  }

  // Takes all the digits that come next, whose count must be in this range.
  std::optional<int64_t> Number(size_t least, size_t most) {
    constexpr size_t kSurelyFits = 18;
    uint64_t value = 0;
    size_t count = 0;
    for (; count < rest.size() && rest[count] >= '0' && rest[count] <= '9'; ++count)
      value = value * 10 + (rest[count] - '0');
    const std::string_view digits = Take(count);
    if (count == 0 || count < least || count > most) return std::nullopt;
    return count <= kSurelyFits ? static_cast<int64_t>(value) : ParseInteger(digits);
  }

  // The digits after a decimal point, at most `most` of them, as a count of billionths.
  int64_t Billionths(size_t most = std::string_view::npos) {
    const std::string_view digits = Take(std::min(CountDigits(), most));
    int64_t value = 0;
    for (size_t i = 0; i < 9; ++i) value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
    return value;
  }
};

}  // namespace bergy
