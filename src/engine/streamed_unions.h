#pragma once

#include <duckdb/optimizer/optimizer_extension.hpp>

namespace bergy {

// Keeps a large UNION ALL from hanging. DuckDB hands over a result's first rows only once every
// hash table and sort of the query is built, yet if it expects the branches to be large, it puts
// off building a later one's until the earlier has given all its rows. It is told to expect less,
// after it has ordered the joins.
duckdb::OptimizerExtension StreamedUnions();

}  // namespace bergy
