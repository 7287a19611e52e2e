#pragma once

#include <duckdb/function/table_function.hpp>

namespace bergy {

// What RowFeed::From calls.
duckdb::TableFunction RowFeedFunction();

}  // namespace bergy
