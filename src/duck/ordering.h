#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace bergy {

// Makes a plan sort and group as Spark does. DuckDB puts a NULL last inside an array or a struct,
// gives back 0.0 for a sort key of -0.0, and keeps either as the key of their group.
duckdb::OptimizerExtension SparkOrdering();

}  // namespace bergy
