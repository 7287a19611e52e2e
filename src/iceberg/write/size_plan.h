#pragma once

#include <cstdint>
#include <string>

#include "base/workers.h"
#include "iceberg/spec/ids.h"

namespace bergy {

// A group of fewer rows is slower to scan, and is not worth copying unless it is large.
inline constexpr int64_t kLeastRowsInGroup = 100'000;
inline constexpr int64_t kLargeGroupSize = 16 << 20;
// With more, a change to a few rows would have more to encode.
inline constexpr int64_t kUsualRowsInGroup = 480'000;
inline constexpr int64_t kMostRowsInGroup = kUsualRowsInGroup + kLeastRowsInGroup;

struct WriteOptions {
  Workers workers;
  // The most that rows waiting to be written, and their encodings, may take.
  int64_t memory_bytes = int64_t{512} << 20;
  // The rows come in the table's sort order within each partition. The files then carry the
  // order's id, and end where its first key changes, so that their ranges are disjoint.
  bool sorted = false;
  // Each partition's rows come together, so they need not wait for the others.
  bool grouped = false;
  // If not empty, the location of the only file, which is made even for no rows. The table must
  // have no partitions, and a target size that the rows cannot reach.
  std::string only_file;
};

// The sizes, in bytes, that a writer works to.
struct SizePlan {
  // Files, with their footers.
  int64_t target = 0;
  int64_t smallest_file = 0;
  int64_t largest_file = 0;
  // Encoded row groups. The largest cannot take a file from too small to too large.
  int64_t group = 0;
  int64_t largest_group = 0;
  // Those that are copied.
  int64_t smallest_copy = 0;
  int64_t largest_copy = 0;
  // The rows of one group in memory.
  int64_t most_unencoded = 0;
};

// A size that is too small to be met, since the footer alone would take most of it, is raised.
SizePlan PlanSizes(const Properties& properties, const WriteOptions& options, int64_t leaves,
                   int64_t empty_file_size);

}  // namespace bergy
