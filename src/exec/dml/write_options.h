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

// Whether a setting of Spark's clients gives the default of a write option.
bool IsWriteSetting(std::string_view key);

// Whether an INSERT by name is to give the table the columns that it lacks.
bool MergesSchema(const SessionState& session, const plan::Target& target);

// Throws kConflict if rows in `scope` have changed since the snapshot that the options name, in a
// way that their isolation level forbids. The commit itself checks what comes later.
void RequireIsolated(const Properties& written, const WriteTarget& table, const Scope& scope);

// Whether INSERT OVERWRITE replaces only the partitions that it writes to.
bool OverwritesDynamically(const SessionState& session, const plan::Target& target);

}  // namespace bergy::exec
