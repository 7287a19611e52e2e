#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace bergy {

// Refuses a query that would group, sort or join rows too wide for one of DuckDB's blocks. DuckDB
// itself would reckon that a block holds no rows, and divide by that or add blocks without end.
duckdb::OptimizerExtension RowWidthLimit();

}  // namespace bergy
