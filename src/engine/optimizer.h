#pragma once

#include <duckdb/common/enums/optimizer_type.hpp>
#include <set>

namespace bergy {

// The passes of DuckDB's optimiser that must not run: all but those that are known to keep a
// query's answer, or without `optimize` all that Spark's meaning does not need.
std::set<duckdb::OptimizerType> DisabledPasses(bool optimize);

}  // namespace bergy
