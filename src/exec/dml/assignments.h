#pragma once

#include <vector>

#include "exec/dml/row_change.h"
#include "spark/plan/changes.h"

// Each of these gives a value for every column of the target, in its type. `scope` has what the
// values may use.
namespace bergy::exec {

// For SET column = value, ...
std::vector<Expr> UpdatedValues(Statement& statement, const RowChange& target,
                                const std::vector<plan::Assignment>& assignments,
                                const spark::Scope& scope);

// For INSERT [(columns)] VALUES (values)
std::vector<Expr> InsertedValues(Statement& statement, const RowChange& target,
                                 const std::vector<plan::Assignment>& assignments,
                                 const spark::Scope& scope);

// What becomes of a column that the source lacks.
enum class Lacking : uint8_t { kRefuse, kKeep, kDefault };

// For SET * and INSERT *.
std::vector<Expr> CopyByName(const RowChange& target, const spark::Scope& source, Lacking lacking);

}  // namespace bergy::exec
