#pragma once

#include <string>

#include "exec/session/statement.h"
#include "spark/plan/changes.h"

namespace bergy::exec {

// The table that a statement changes, as the options in its WITH (...) would have it. Throws
// kUnsupported for an option that it does not know.
WriteTarget TargetOf(Statement& statement, const plan::Target& target);

// Has `table` go by the options, as TargetOf does.
void ApplyWriteOptions(Statement& statement, const Properties& written, WriteTarget& table);

// Whether INSERT OVERWRITE replaces only the partitions that it writes to.
bool OverwritesDynamically(const SessionState& session, const plan::Target& target);

}  // namespace bergy::exec
