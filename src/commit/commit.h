#pragma once

#include <functional>
#include <optional>

#include "catalog/catalog.h"
#include "commit/change.h"
#include "io/pending_files.h"

namespace bergy {

// Plans metadata updates on the given state. It is called again on a newer state if another commit
// comes first.
using UpdatePlanner = std::function<Updates(const TableMetadata&)>;

struct Commit {
  UpdatePlanner plan;            // may be empty
  std::optional<Change> change;  // made after those updates
  // The owner of the change's files. They are kept unless the commit is proven to have failed.
  PendingFiles* files = nullptr;
};

// The one way to change a table: all of `commit` happens at one stroke, or none of it. Tries again
// while other commits come first, unless one of them conflicts (kConflict). Returns the new state.
// Throws kCommitUnknown, having deleted nothing, if the catalog cannot say what happened.
Table CommitTo(Table table, const Commit& commit);

}  // namespace bergy
