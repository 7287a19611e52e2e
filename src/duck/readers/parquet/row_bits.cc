#include "duck/readers/parquet/row_bits.h"

#include <algorithm>

namespace bergy {
namespace {

// The places of the bits that are set in a byte.
struct Places {
  std::array<uint8_t, 8> places{};
  uint8_t count = 0;
};

constexpr auto kPlaces = [] {
  std::array<Places, 256> table;
  for (size_t byte = 0; byte < table.size(); ++byte) {
    for (uint8_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte].places[table[byte].count++] = bit;
    }
  }
  return table;
}();

}  // namespace

RowBits::RowBits(idx_t rows) : rows_(rows) {
  std::fill_n(words_.begin(), rows / kWordRows, ~uint64_t{0});
  if (rows % kWordRows != 0) words_[rows / kWordRows] = (uint64_t{1} << rows % kWordRows) - 1;
}

void RowBits::Drop(std::span<const uint64_t> bitmap, idx_t first) {
  bitmap = bitmap.subspan(std::min<size_t>(first / kWordRows, bitmap.size()));
  for (size_t i = 0; i < std::min(words_.size(), bitmap.size()); ++i) {
    const UInt128 next = i + 1 < bitmap.size() ? bitmap[i + 1] : 0;
    words_[i] &= ~static_cast<uint64_t>((next << kWordRows | bitmap[i]) >> first % kWordRows);
  }
}

bool RowBits::none() const {
  return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
}

idx_t RowBits::List(const duckdb::SelectionVector& buffer, duckdb::SelectionVector& rows) const {
  if (words_ == RowBits(rows_).words_) return rows_;
  rows.Initialize(buffer);
  duckdb::sel_t* out = rows.data();
  for (size_t i = 0; i < words_.size(); ++i) {
    auto first = static_cast<duckdb::sel_t>(i * kWordRows);
    for (uint64_t word = words_[i]; word != 0; word >>= 8, first += 8) {
      const Places set = kPlaces[word & 0xFF];
      for (size_t bit = 0; bit < 8; ++bit) out[bit] = first + set.places[bit];
      out += set.count;
    }
  }
  return out - rows.data();
}

void RowBits::CopyTo(const duckdb::SelectionVector& chosen, idx_t count, uint64_t* bitmap) const {
  for (idx_t first = 0; first < count; first += kWordRows) {
    uint64_t word = chosen.IsSet() ? 0 : words_[first / kWordRows];
    for (idx_t i = 0; chosen.IsSet() && i < std::min(kWordRows, count - first); ++i) {
      const idx_t row = chosen[first + i];
      word |= (words_[row / kWordRows] >> row % kWordRows & 1) << i;
    }
    bitmap[first / kWordRows] = word;
  }
}

}  // namespace bergy
