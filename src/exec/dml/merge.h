#pragma once

#include "exec/dml/row_change.h"
#include "spark/plan/changes.h"

namespace bergy::exec {

// If `statement.kept.merge_source` is set, it holds the source's rows already.
RowChange::Counts MergeInto(Statement& statement, const plan::Merge& command);

}  // namespace bergy::exec
