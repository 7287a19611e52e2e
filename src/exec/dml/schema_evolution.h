#pragma once

#include "exec/session/statement.h"
#include "spark/plan/changes.h"

namespace bergy::exec {

// For MERGE WITH SCHEMA EVOLUTION. Gives the table the source's columns and fields that the clauses
// copy and that it lacks, and widens the types of those that it has.
void EvolveForMerge(WriteTarget& table, const plan::Merge& command, const spark::Scope& source);

// The same for all the columns of an INSERT by name. Throws kInvalid if that would change a table
// that does not have the property write.spark.accept-any-schema.
void EvolveForInsert(WriteTarget& table, const std::vector<bound::Column>& source);

}  // namespace bergy::exec
