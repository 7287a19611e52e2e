#pragma once

#include <optional>
#include <vector>

#include "duck/write_query.h"
#include "exec/session/statement.h"

// The two halves of an INSERT, for when they run in different processes.
namespace bergy::sql {

enum class InsertMode : uint8_t { kAppend, kOverwrite, kOverwritePartitions };

// Parses what follows the table's name, and writes its rows.
std::vector<ContentFile> WriteInserted(Statement& statement, const Table& table,
                                       PendingFiles& files);

// An overwrite replaces the rows in `scope`, and fails if they have changed since snapshot `read`.
void CommitInserted(Statement& statement, const WriteTarget& table, InsertMode mode,
                    std::vector<ContentFile> added, PendingFiles& files,
                    std::optional<SnapshotId> read, const Predicate& scope = {});

}  // namespace bergy::sql
