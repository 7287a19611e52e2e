#pragma once

#include <string>
#include <vector>

#include "exec/session/statement.h"

// What an export must not write over. These throw kInvalid, and change nothing.
namespace bergy::exec {

// The files that a folder holds now, at any depth, if all of them may be deleted for the rows of
// the statement's query.
std::vector<std::string> FilesToOverwrite(Statement& statement, const bound::Query& query,
                                          const std::string& folder);

// Throws if the folder is a table's, or within one.
void RequireNoTableFolder(Statement& statement, const std::string& folder);

// Throws if a Parquet file or a metadata file there may be a table's.
void RequireNoTableFile(Statement& statement, const std::string& location, bool is_parquet);

// The locations of the files that the statement's queries read, other than through tables.
std::vector<std::string> FilesRead(const Statement& statement);

}  // namespace bergy::exec
