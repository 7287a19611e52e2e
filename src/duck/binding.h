#pragma once

#include <duckdb/main/client_context.hpp>
#include <string>
#include <vector>

#include "duck/engine.h"

// What DuckDB can tell without running a query.
namespace bergy {

// See Engine::Analyze. Throws DuckDB's exceptions.
Condition BindCondition(duckdb::ClientContext& context,
                        duckdb::unique_ptr<duckdb::SQLStatement> query,
                        const std::vector<Field>& columns);

std::optional<spark::EngineFunction> FindDuckFunction(duckdb::ClientContext& context,
                                                      const std::string& name);

// For a call of one of DuckDB's functions, with Spark's nearest types. Nothing if DuckDB refuses
// it.
std::optional<std::vector<bound::Column>> BindColumns(
    duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::SQLStatement> call);

}  // namespace bergy
