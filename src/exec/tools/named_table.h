#pragma once

#include <functional>
#include <string>

#include "exec/session/statement.h"
#include "upkeep/sql_name.h"

namespace bergy {

// Whether a user means a table's folder or metadata file: it has a slash and no backquote.
bool IsPath(const std::string& name);

// Runs `work` as one statement, on a table that must exist. `name` is as in SQL, or a path.
void WithTable(Session& session, const std::string& name, Output& output,
               const std::function<void(exec::Statement&, const Table&)>& work);

// All of `text`, as a name in SQL. `what` says of what, for a message.
plan::Name ParseName(const std::string& text, std::string_view what);

}  // namespace bergy
