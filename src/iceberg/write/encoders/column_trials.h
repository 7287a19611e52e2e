#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

#include "iceberg/write/encoders/leaf.h"

// Choosing how to encode a column of a row group, by trials on some of its values. The leaf must
// not be repeated, and `rows` is how many the batches have.
namespace bergy {

// Whether a dictionary would be wasted.
bool RarelyRepeats(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows);

// Whether zstd's level 1 does as well as its usual level, which takes about twice as long, on
// values that have no dictionary. False for a column that is too small to be worth a trial.
bool FastZstdWillDo(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows);

// Whether strings that are far apart mostly rise, or mostly fall, so that pages have narrow bounds.
bool LooksSorted(const arrow::RecordBatchVector& batches, const Leaf& leaf, int64_t rows);

}  // namespace bergy
