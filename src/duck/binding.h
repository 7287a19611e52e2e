#pragma once

#include <duckdb/main/client_context.hpp>
#include <string>
#include <vector>

#include "duck/duck.h"
#include "duck/engine.h"

// What can be learnt of a query without running it. These throw DuckDB's exceptions.
namespace bergy {

// A column of only NULLs keeps the type of NULL here, which a query's result does not.
std::vector<std::pair<std::string, LogicalType>> BindColumns(duckdb::ClientContext& context,
                                                             const std::string& query);

// See Engine::Analyze.
Condition BindCondition(duckdb::ClientContext& context, const std::string& query,
                        const std::vector<Field>& columns);

// See Engine::ColumnsOfTasks.
std::set<std::string> BindColumnsOfTasks(duckdb::ClientContext& context, const std::string& query);

}  // namespace bergy
