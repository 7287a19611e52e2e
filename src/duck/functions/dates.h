#pragma once

#include <duckdb/planner/expression.hpp>

#include "spark/plan/bound_expression.h"

namespace bergy {

// DuckDB takes the largest date and timestamp, and their negatives, for infinity. If `call` is its
// own function or cast of one such operand, this has Bergy compute `node` for those values. It
// stays a call that the optimiser knows.
void MendInfinities(duckdb::Expression& call, const bound::Expr& node, const spark::Zone& zone);

}  // namespace bergy
