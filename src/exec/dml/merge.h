#pragma once

#include <string>

#include "exec/dml/row_change.h"

namespace bergy::sql {

// A column that numbers the rows of a MERGE's source.
inline constexpr const char* kSourceRow = "bergy source row";

// As MergeInto, but the source is `statement.kept.merge_source`, and USING gives just its alias.
// That must be the oldest scratch table, numbered by kSourceRow.
RowChange::Counts MergeKeptSource(Statement& statement);

}  // namespace bergy::sql
