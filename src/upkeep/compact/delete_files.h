#pragma once

#include <cstdint>
#include <string>

#include "duck/engine.h"
#include "upkeep/host.h"

// Looking after delete files, with no data file rewritten. Each of these starts again if another
// commit conflicts.
namespace bergy {

struct DeleteFileCounts {
  int64_t removed_files = 0;
  int64_t added_files = 0;
  int64_t removed_bytes = 0;
  int64_t added_bytes = 0;
};

// Merges small position delete files, and drops their rows for data files that are gone, in the
// partitions that may match `filter`, and that `picks` is true of. In version 3, turns them all
// into deletion vectors.
DeleteFileCounts RewritePositionDeletes(
    const Host& host, Engine& engine, const Table& table, const Predicate& filter,
    const Properties& options, const std::function<bool(const Partition&)>& picks = nullptr);

// Replaces all equality delete files by deletion vectors, or by position delete files. The counts
// of what was removed are of equality delete files. It releases the engine's sources.
DeleteFileCounts ConvertEqualityDeletes(const Host& host, Engine& engine, const Table& table);

// Removes the delete files that apply to no live data file, and returns how many.
int64_t RemoveDanglingDeletes(const Host& host, Engine& engine, const Table& table,
                              const std::string& branch);

}  // namespace bergy
