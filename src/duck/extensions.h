#pragma once

#include <duckdb.hpp>

// The extensions that are built into DuckDB's library. The one for JSON defines macros, for which
// DuckDB builds its SQL parser. That takes a fifth of a small query's time, and only users' calls
// of DuckDB's own functions need it.
namespace bergy {

// Says that a query may call any of DuckDB's functions. It holds for every engine in the process,
// since a query may run on another than the one that it was analyzed with.
void WantAllExtensions();

// Loads those that are wanted and that `database` lacks. No query may be running in it.
void LoadExtensions(duckdb::DuckDB& database);

}  // namespace bergy
