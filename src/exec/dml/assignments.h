#pragma once

#include <string>
#include <vector>

#include "exec/dml/row_change.h"

// These give the engine's SQL for each column of a new row, in the column's type.
namespace bergy::sql {

// After SET: column = value, ... A column may be a field within structs. The rest keep their
// values.
std::vector<std::string> ParseAssignments(Statement& statement, const RowChange& target);

// After INSERT: [(column, ...)] VALUES (value, ...). The rest get their defaults.
std::vector<std::string> ParseInsertedValues(Statement& statement, const RowChange& target);

// For SET * and INSERT *: each column from the one of its name in `source`, which has `available`.
std::vector<std::string> CopyByName(const RowChange& target, const std::string& source,
                                    const std::vector<QueryColumn>& available);

}  // namespace bergy::sql
