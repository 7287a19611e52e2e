#pragma once

#include <vector>

#include "exec/session/statement.h"
#include "exec/translator/file_call.h"

namespace bergy::sql {

// What a query asks of some files.
struct FileRequest {
  ReadOptions options;
  std::vector<Field> declared;  // the columns whose types it gives
  bool only_declared = false;   // it wants no others, and those even if no file has them
  bool sorts_columns = false;   // by name, at any depth
};

// Evaluates the call's arguments. Throws kUnsupported for an option that it does not know.
FileRequest ToRequest(Statement& statement, const FileCall& call);

}  // namespace bergy::sql
