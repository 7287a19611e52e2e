#pragma once

#include <vector>

#include "iceberg/write/encoders/group_encoder.h"
#include "iceberg/write/parquet/layout.h"

namespace bergy {

// See GroupEncoder::StoredGroups. `layout` must outlive them.
std::vector<StoredGroup> ParquetGroups(const ParquetLayout& layout, FileIO& io,
                                       const ContentFile& file);

}  // namespace bergy
