#pragma once

#include <string>

#include "exec/session/statement.h"

namespace bergy::exec {

// Adds a view that looks names up from the session's position, in place of any of that name.
void DefineView(SessionState& session, const std::string& name, TemporaryView view);

// Defines a view as a query. It goes on reading the temporary views that it reads
// now, whatever becomes of their names, as a Spark DataFrame does.
void DefinePinnedView(Statement& statement, const Name& name, plan::Relation query, bool replaces);

}  // namespace bergy::exec
