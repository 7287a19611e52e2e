#pragma once

#include <vector>

#include "iceberg/spec/manifest.h"

namespace bergy {

// Finds the sets of files whose ranges overlap, by their positions in `files`, which are one
// partition's and have metrics for the columns of `order`. Ranges that only touch do not overlap.
// Once each set has been sorted by itself, there are no more.
//
// `table` is as the sorted files would be written. Throws kInvalid if metrics cannot show the range
// of the order's first key.
std::vector<std::vector<size_t>> FindOverlaps(const TableMetadata& table,
                                              const std::vector<SortField>& order,
                                              const std::vector<const ContentFile*>& files);

}  // namespace bergy
