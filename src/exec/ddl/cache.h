#pragma once

#include "exec/session/statement.h"

// Every statement reads the catalog afresh, and Bergy's cache chooses for itself what to keep. So
// CACHE TABLE only marks a table or a view.
namespace bergy::exec {

// In Statement::changed and its sources, it stands for all the files that belong to no table.
inline constexpr const char* kLooseFiles = "files";

// What stands there for the files that a path or a glob names. It starts with that of any folder
// around them.
std::string FolderSource(const std::string& path);

// Throws unless it exists.
bool IsCached(Statement& statement, const Name& name);

}  // namespace bergy::exec
