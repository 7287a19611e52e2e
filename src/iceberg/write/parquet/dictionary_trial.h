#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>

namespace bergy {

// Whether a dictionary for a column chunk would be wasted, by a trial on its first values: they
// rarely repeat, or are so many that it would outgrow `most_entries` and be given up.
bool WouldWasteDictionary(const arrow::ArrayVector& values, int64_t most_entries);

}  // namespace bergy
