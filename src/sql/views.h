#pragma once

#include <string>

#include "sql/statement.h"

namespace bergy::sql {

// Adds a view that looks names up from the session's position, in place of any of that name.
void DefineView(SessionState& session, const std::string& name, TemporaryView view);

}  // namespace bergy::sql
