#pragma once

#include "iceberg/spec/type.h"

namespace bergy {

// A scan gives a field that is marked so just as the file has it, or fails. For a table's field it
// would drop the nanoseconds of INT96, as other engines do, and fill in the lineage of rows.
inline constexpr const char* kAsStored = "bergy as stored";

inline void MarkAsStored(Field& field) { field.extras.members[kAsStored] = "true"; }
inline bool IsAsStored(const Field& field) { return field.extras.members.contains(kAsStored); }

}  // namespace bergy
