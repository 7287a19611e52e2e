#pragma once

#include <arrow/type_fwd.h>

#include "iceberg/write/parquet/chunk.h"
#include "iceberg/write/parquet/layout.h"

namespace bergy {

// Encodes one leaf of a row group. `summary` gets all but the size, unless the leaf is repeated.
ParquetChunk EncodeChunk(const ParquetLayout& layout, const ParquetLayout::StoredLeaf& stored,
                         const arrow::RecordBatchVector& rows, bool has_page_bounds,
                         LeafSummary& summary);

}  // namespace bergy
