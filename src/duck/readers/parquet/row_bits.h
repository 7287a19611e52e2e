#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <duckdb/common/types/selection_vector.hpp>
#include <span>

#include "duck/duck.h"

namespace bergy {

// As many rows as DuckDB takes at a time.
inline constexpr idx_t kBlockRows = STANDARD_VECTOR_SIZE;

struct RowRange {
  idx_t first = 0;
  idx_t end = 0;

  idx_t size() const { return end - first; }
};

// Which of up to a block's rows are still wanted.
class RowBits {
 public:
  static constexpr idx_t kWordRows = 64;

  // At first all are.
  explicit RowBits(idx_t rows);

  // Drops the rows whose bits are set in `bitmap`, from bit `first` on. It may end before they do.
  void Drop(std::span<const uint64_t> bitmap, idx_t first);

  // Keeps the rows that `test` is true of. It is also called with rows up to the end of a word.
  void Keep(const auto& test) {
    for (idx_t word = 0; word * kWordRows < rows_; ++word) {
      if (words_[word] == 0) continue;
      std::array<uint8_t, kWordRows> passed{};
      for (idx_t i = 0; i < kWordRows; ++i) passed[i] = test(word * kWordRows + i);
      words_[word] &= BitsOf(passed);
    }
  }

  bool none() const;

  // Returns how many there are. Unless that is all, `rows` refers to them, in `buffer`, which must
  // have room for a block and a word.
  idx_t List(const duckdb::SelectionVector& buffer, duckdb::SelectionVector& rows) const;

  // Writes the bits of `count` rows: the `chosen` ones, or the first if it is not set.
  void CopyTo(const duckdb::SelectionVector& chosen, idx_t count, uint64_t* bitmap) const;

 private:
  // The product moves the lowest bit of each of eight bytes into the highest byte.
  static uint64_t BitsOf(const std::array<uint8_t, kWordRows>& bytes) {
    const auto eights = std::bit_cast<std::array<uint64_t, 8>>(bytes);
    uint64_t bits = 0;
    for (size_t i = 0; i < 8; ++i) bits |= (eights[i] * 0x0102040810204080 >> 56) << 8 * i;
    return bits;
  }

  idx_t rows_;
  std::array<uint64_t, kBlockRows / kWordRows> words_{};
};

}  // namespace bergy
