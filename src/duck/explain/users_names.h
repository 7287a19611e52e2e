#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "duck/scan/sources.h"

namespace bergy {

// An expression as DuckDB prints it, with the columns and functions that the user wrote. `left` and
// `right` are the columns of the step's inputs, if known, for a join's `left = right`. In any other
// step they are the same.
std::string InUsersNames(std::string_view text, const Sources& sources,
                         const std::vector<std::string>& left,
                         const std::vector<std::string>& right);

}  // namespace bergy
