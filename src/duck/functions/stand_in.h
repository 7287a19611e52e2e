#pragma once

#include <duckdb/planner/expression.hpp>

#include "spark/plan/bound_expression.h"

namespace bergy {

// If `call` is DuckDB's own function or cast of one value, this has Bergy compute `node` where
// DuckDB would be wrong or slow. It stays a call that the optimiser knows.
//
// DuckDB takes the largest date and timestamp, and their negatives, for infinity. It is slow to
// cast in a time zone, from an integer to a decimal, and to a decimal of more than 18 digits.
void StandIn(duckdb::Expression& call, const bound::Expr& node, const spark::Zone& zone);

}  // namespace bergy
