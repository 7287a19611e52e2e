#pragma once

#include <functional>
#include <string>

#include "exec/session/statement.h"

namespace bergy {

// Whether a user means a table's folder or metadata file: it has a slash and no backquote.
bool IsPath(const std::string& name);

// Runs `work` as one statement, on a table that must exist. `name` is as in SQL, or a path.
void WithTable(Session& session, const std::string& name, Output& output,
               const std::function<void(sql::Statement&, const Table&)>& work);

// The name by which any session can find the table in SQL.
std::string SqlName(const Table& table);

}  // namespace bergy
