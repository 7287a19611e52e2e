#pragma once

#include <atomic>
#include <cstdint>

namespace bergy {

// How much of the Parquet files that a scan opened it read.
struct ReadCounts {
  std::atomic<int64_t> row_groups = 0;
  std::atomic<int64_t> row_groups_skipped = 0;
  std::atomic<int64_t> pages = 0;  // of the filtered columns that have a page index
  std::atomic<int64_t> pages_skipped = 0;
  std::atomic<int64_t> values_decoded = 0;
  std::atomic<int64_t> values_cached = 0;  // that came from the cache
};

}  // namespace bergy
