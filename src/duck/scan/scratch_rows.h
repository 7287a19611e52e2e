#pragma once

#include <cstdint>
#include <vector>

#include "spark/plan/bound_expression.h"

// Picks rows by their numbers from those that Engine::Materialize gave, with no join.
namespace bergy {

int64_t CountScratchRows(const bound::Rel& scratch);

// The same columns, for the rows that are `wanted`. It has an element for each row.
bound::Rel SomeScratchRows(const bound::Rel& scratch, std::vector<bool> wanted);

}  // namespace bergy
