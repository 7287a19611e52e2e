#pragma once

#include <duckdb/planner/expression.hpp>

#include "spark/plan/bound_expression.h"

namespace bergy {

// DuckDB takes the largest date and timestamp, and their negatives, for infinity. These are the
// rows that have one.
std::vector<duckdb::idx_t> InfiniteRows(duckdb::Vector& values, spark::Kind kind,
                                        duckdb::idx_t count);

// If `call` is DuckDB's own function or cast of one date or timestamp, this has Bergy compute
// `node` for those rows, or for all where DuckDB would consult a zone, which is slow. It stays a
// call that the optimiser knows.
void MendInfinities(duckdb::Expression& call, const bound::Expr& node, const spark::Zone& zone);

}  // namespace bergy
