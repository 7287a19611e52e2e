#include "iceberg/write/encoders/column_trials.h"

#include <arrow/record_batch.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bergy {
namespace {

// Calls `take` with each value that is not null, until it returns false.
void TakeValues(const arrow::RecordBatchVector& batches, const Leaf& leaf, const auto& take) {
  bool wants_more = true;
  for (size_t i = 0; i < batches.size() && wants_more; ++i) {
    const std::shared_ptr<arrow::Array> array = LeafArray(*batches[i], leaf);
    WithValues(*array, [&](const auto& value_at) {
      for (int64_t row = 0; row < array->length() && wants_more; ++row) {
        if (!array->IsNull(row)) wants_more = take(value_at(row));
      }
    });
  }
}

template <typename T>
uint64_t HashOf(const T& value) {
  if constexpr (std::is_same_v<T, Int128>) {
    return static_cast<uint64_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(value);
  } else {
    return std::hash<T>()(value);
  }
}

size_t CompressedSize(const std::string& bytes, int level) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  std::string out(ZSTD_compressBound(bytes.size()), '\0');
  return ZSTD_compressCCtx(context.get(), out.data(), out.size(), bytes.data(), bytes.size(),
                           level);
}

}  // namespace

// Arrow gives up on a dictionary only when it is full, which for values that rarely repeat is slow
// and leaves a larger file. Among n values drawn from d distinct ones, about n * n / 2d are
// repeats.
bool RarelyRepeats(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows) {
  const int64_t sample = std::min<int64_t>(rows, 4096);
  std::vector<std::optional<uint64_t>> seen(std::bit_ceil(static_cast<size_t>(4 * sample)));
  const int shift = 64 - std::countr_zero(seen.size());
  int64_t count = 0;
  int64_t repeats = 0;
  TakeValues(batches, leaf, [&](const auto& value) {
    const uint64_t hash = HashOf(value);
    size_t place = hash * 0x9E3779B97F4A7C15 >> shift;
    while (seen[place] && seen[place] != hash) place = (place + 1) % seen.size();
    repeats += std::exchange(seen[place], hash) ? 1 : 0;
    return ++count < sample;
  });
  return repeats <= std::min(count / 8, count * count / rows);
}

bool FastZstdWillDo(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows) {
  constexpr size_t kSampleBytes = 32 << 10;
  constexpr int64_t kLeastSamples = 8;  // that would fit in the column
  if (rows < 1000) return false;
  const bool is_narrow = leaf.type.kind == Type::Kind::kInt || leaf.type.kind == Type::Kind::kDate;
  std::string sample;  // much as Parquet's plain encoding has them
  int64_t count = 0;
  TakeValues(batches, leaf, [&]<typename T>(const T& value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      sample += LittleEndianBytes(static_cast<uint32_t>(value.size())).append(value);
    } else {
      sample += LittleEndianBytes(HashOf(value)).substr(0, is_narrow ? 4 : 8);
    }
    return ++count * kLeastSamples < rows && sample.size() < kSampleBytes;
  });
  return sample.size() >= kSampleBytes &&
         CompressedSize(sample, 1) <=
             CompressedSize(sample, ZSTD_CLEVEL_DEFAULT) + sample.size() / 50;
}

bool LooksSorted(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows) {
  constexpr int64_t kSamples = 64;
  std::optional<std::string> last;
  int64_t rises = 0;
  int64_t falls = 0;
  int64_t row = 0;
  for (const auto& batch : batches) {
    for (; row < batch->num_rows(); row += rows / kSamples + 1) {
      const Literal value = ValueAt(*LeafArray(*batch->Slice(row, 1), leaf), 0);
      if (value.is_null()) continue;
      if (last && value.bytes() != *last) ++(value.bytes() > *last ? rises : falls);
      last = value.bytes();
    }
    row -= batch->num_rows();
  }
  return 4 * std::min(rises, falls) < std::max(rises, falls);
}

}  // namespace bergy
