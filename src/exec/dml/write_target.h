#pragma once

#include <optional>
#include <string>

#include "exec/session/statement.h"

// Which branch a statement reads or changes, by the table's name and the session's settings.
namespace bergy::exec {

// The branch that the last part of a name picks, if it picks one. Throws kInvalid for a suffix that
// picks a tag or a snapshot.
std::optional<std::string> BranchToWrite(const std::string& suffix);

// What a read that names no branch sees.
std::string SessionBranch(const SessionState& session, const TableMetadata& metadata);

// For work that can only change main. Throws kUnsupported if the session's writes must be held
// back.
void RefuseIfAudited(const SessionState& session, const TableMetadata& metadata,
                     std::string_view work);

WriteTarget ChooseBranch(const SessionState& session, const Table& table,
                         const std::optional<std::string>& named);

}  // namespace bergy::exec
