#pragma once

#include "duck/duck.h"

namespace bergy {

// Throws kInvalid if a map has a key twice, as other engines cannot read it. `maps` is flat.
void RequireDistinctKeys(duckdb::Vector& maps, idx_t count);

}  // namespace bergy
