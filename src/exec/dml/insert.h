#pragma once

#include <optional>
#include <vector>

#include "duck/write/write_query.h"
#include "exec/session/statement.h"

// The two halves of an INSERT, for when they run in different processes.
namespace bergy::exec {

enum class InsertMode : uint8_t { kAppend, kOverwrite, kOverwritePartitions };

// Writes the rows of a query, whose columns go to the table's by name.
std::vector<ContentFile> WriteInserted(Statement& statement, const Table& table,
                                       const plan::Relation& source, PendingFiles& files);

// An overwrite replaces the rows in `scope`, and fails if they have changed since snapshot `read`,
// or as the write's `options` say.
void CommitInserted(Statement& statement, const WriteTarget& table, InsertMode mode,
                    std::vector<ContentFile> added, PendingFiles& files,
                    std::optional<SnapshotId> read, const Predicate& scope = {},
                    const Properties& options = {});

}  // namespace bergy::exec
