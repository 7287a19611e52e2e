#pragma once

#include <duckdb/common/enums/optimizer_type.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <set>

namespace bergy {

// The passes of DuckDB's optimiser that must not run: all but those that are known to keep a
// query's answer, or without `optimize` all that Spark's meaning does not need.
std::set<duckdb::OptimizerType> DisabledPasses(bool optimize);

// Takes back what the allowed passes do to plans on which it would change the answer.
duckdb::OptimizerExtension PlanRepairs();

}  // namespace bergy
