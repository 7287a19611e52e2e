#pragma once

#include <string>
#include <string_view>

#include "duck/scan/sources.h"

namespace bergy {

// A plan in the user's names, from the JSON that DuckDB gives for EXPLAIN, or for EXPLAIN ANALYZE
// if the query `has_run`.
std::string DescribePlan(std::string_view json, bool has_run, const Sources& sources);

}  // namespace bergy
