#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace bergy {

// Text that is put together from many small parts. Unlike a string, it appends inline.
class TextBuffer {
 public:
  size_t size() const { return size_; }
  std::string_view From(size_t start) const { return {bytes_.data() + start, size_ - start}; }
  void Truncate(size_t size) { size_ = size; }

  // Where up to `count` more bytes may be written. `EndAt` then says how far they went.
  char* Room(size_t count) {
    if (bytes_.size() - size_ < count) [[unlikely]]
      Grow(count);
    return bytes_.data() + size_;
  }
  void EndAt(const char* end) { size_ = end - bytes_.data(); }

  void operator+=(char c) {
    *Room(1) = c;
    ++size_;
  }
  [[gnu::always_inline]] void operator+=(std::string_view text) {
    const size_t count = text.size();
    char* end = Room(count);
    // Two copies of a fixed size, which may overlap, cost less than a call.
    const auto copy_ends = [&](size_t part) {
      std::memcpy(end, text.data(), part);
      std::memcpy(end + count - part, text.data() + count - part, part);
    };
    if (count > 16) {
      std::memcpy(end, text.data(), count);
    } else if (count >= 8) {
      copy_ends(8);
    } else if (count >= 4) {
      copy_ends(4);
    } else if (count >= 2) {
      copy_ends(2);
    } else if (count == 1) {
      *end = text[0];
    }
    size_ += count;
  }

 private:
  [[gnu::noinline]] void Grow(size_t count) { bytes_.resize(2 * (size_ + count)); }

  std::vector<char> bytes_;
  size_t size_ = 0;
};

// Whether it holds `a`, `b` or a byte below a space. It looks at eight bytes at once.
inline bool HasSpecial(std::string_view text, char a, char b) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() < sizeof(uint64_t)) {
    bool found = false;
    for (const char c : text) found |= c == a || c == b || static_cast<uint8_t>(c) < ' ';
    return found;
  }
  const auto below = [](uint64_t word, uint8_t limit) { return (word - kOnes * limit) & ~word; };
  const auto marks = [&](size_t start) {
    const auto word = LoadLittleEndian<uint64_t>({text.data() + start, sizeof(uint64_t)});
    return below(word, ' ') | below(word ^ kOnes * static_cast<uint8_t>(a), 1) |
           below(word ^ kOnes * static_cast<uint8_t>(b), 1);
  };
  const size_t last = text.size() - sizeof(uint64_t);
  uint64_t found = marks(last);
  for (size_t start = 0; start < last; start += sizeof(uint64_t)) found |= marks(start);
  return (found & kOnes * 0x80) != 0;
}

}  // namespace bergy
