#include "iceberg/write/parquet/dictionary_trial.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "iceberg/write/encoders/leaf.h"

namespace bergy {
namespace {

// Never 0.
template <typename T>
uint64_t HashOf(const T& value) {
  uint64_t bits = 0;
  if constexpr (std::is_same_v<T, std::string_view>) {
    bits = std::hash<T>()(value);
  } else if constexpr (std::is_same_v<T, double>) {
    bits = std::bit_cast<uint64_t>(value);
  } else {
    bits = static_cast<uint64_t>(value);
  }
  return (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15 | 1;
}

}  // namespace

// Among n values drawn from d distinct ones, about n * n / 2d are repeats.
bool WouldWasteDictionary(const arrow::ArrayVector& values, int64_t most_entries) {
  int64_t all = 0;
  for (const auto& array : values) all += array->length() - array->null_count();
  if (all == 0) return true;
  const int64_t sample = std::min<int64_t>(all, 4096);
  std::vector<uint64_t> seen(std::bit_ceil(static_cast<size_t>(2 * sample)));
  const int shift = 64 - std::countr_zero(seen.size());
  int64_t count = 0;
  int64_t repeats = 0;
  for (const auto& array : values) {
    WithValues(*array, [&](const auto& value_at) {
      for (int64_t row = 0; row < array->length() && count < sample; ++row) {
        if (array->IsNull(row)) continue;
        const uint64_t hash = HashOf(value_at(row));
        size_t place = hash >> shift;
        while (seen[place] != 0 && seen[place] != hash) place = (place + 1) & (seen.size() - 1);
        repeats += std::exchange(seen[place], hash) != 0 ? 1 : 0;
        ++count;
      }
    });
  }
  const int64_t most_distinct = std::clamp<int64_t>(all / 4, 1, std::max<int64_t>(most_entries, 1));
  return repeats <= std::min(count / 8, count * count / (2 * most_distinct));
}

}  // namespace bergy
