#pragma once

#include "exec/session/statement.h"

// Every statement reads the catalog afresh, and Bergy's cache chooses for itself what to keep. So
// CACHE TABLE only marks a table or a view.
namespace bergy::exec {

// In Statement::changed, it stands for all the files that belong to no table.
inline constexpr const char* kLooseFiles = "files";

// What the statement has read, as Statement::changed would name it.
std::multiset<std::string> SourcesRead(const Statement& statement);

// Throws unless it exists.
bool IsCached(Statement& statement, const Name& name);

}  // namespace bergy::exec
