#include "iceberg/write/size_plan.h"

#include <algorithm>

#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// Roughly what a column chunk takes in page headers and in the footer.
constexpr int64_t kChunkOverhead = 160;

// Beyond any real file, and far from overflow.
constexpr int64_t kHugeSize = int64_t{1} << 50;

}  // namespace

SizePlan PlanSizes(const Properties& properties, const WriteOptions& options, int64_t leaves,
                   int64_t empty_file_size) {
  const int64_t overhead = kChunkOverhead * leaves;
  SizePlan plan;
  plan.target = std::clamp(GetInteger(properties, property::kTargetFileSize),
                           2 * empty_file_size + 4 * overhead, kHugeSize);
  // The promise is 25%, and a footer's size is only an estimate until it is written.
  plan.smallest_file = plan.target * 76 / 100;
  plan.largest_file = plan.target * 124 / 100;

  // Six groups a file, or as few as three if so many would be mostly overhead.
  const int64_t share = std::clamp(8 * overhead, plan.target / 6, plan.target / 3);
  plan.largest_group =
      std::min({std::max(GetInteger(properties, property::kRowGroupSize), 4 * overhead),
                share * 3 / 2, plan.largest_file - plan.smallest_file});
  plan.group = std::min(share, plan.largest_group * 4 / 5);

  // Each thread holds a group's rows and their encoding while another group fills. With little
  // memory for each, threads go idle rather than make small groups. Arrow's offsets have 32 bits.
  const auto threads = static_cast<int64_t>(options.workers.count);
  const int64_t worthwhile = std::min(options.memory_bytes / 4, int64_t{32} << 20);
  plan.most_unencoded =
      std::min(std::max(options.memory_bytes / (2 * threads + 2), worthwhile), int64_t{1} << 30);

  plan.smallest_copy = std::min(
      {plan.group / 2, GetInteger(properties, property::kRowGroupSize) / 2, kLargeGroupSize});
  // Other writers overshoot the size of a group.
  plan.largest_copy = std::min({plan.largest_group * 5 / 4, plan.largest_file - plan.smallest_file,
                                options.memory_bytes / 2});
  return plan;
}

}  // namespace bergy
