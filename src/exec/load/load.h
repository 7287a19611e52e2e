#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "exec/session/session.h"
#include "ingest/options.h"

namespace bergy {

struct LoadOptions : ReadOptions {
  std::string table;  // as in SQL

  // As in SQL: "days(seen), region", "id DESC" and "zip STRING, total DECIMAL(9, 2)". They shape
  // what is new, and must agree with what exists.
  std::optional<std::string> partition_by;
  std::optional<std::string> sort_by;
  std::optional<std::string> types;

  std::vector<std::string> merge_on;
  bool evolve_schema = false;
};

struct LoadResult {
  std::string table;  // in full
  bool created = false;
  int64_t files = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  std::vector<std::string> new_columns;  // a nested one has a dotted name
};

// Puts the files' rows in a table, which is made if need be, in one commit. A value is stored
// exactly, or else nothing is. `output` is told what was done, and what was assumed.
LoadResult Load(Session& session, const LoadOptions& options, Output& output);

}  // namespace bergy
