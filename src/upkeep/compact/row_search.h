#pragma once

#include <map>
#include <memory>
#include <vector>

#include "duck/engine.h"

// Finds rows in other files by what they hold, since a rewrite leaves no record of where they went.
namespace bergy {

enum class RowIdentity : uint8_t {
  kValues,   // of rows that are the same, any will do
  kLineage,  // also the row id and the last update; but not variants, which have many encodings
};

struct FoundRows {
  std::map<size_t, std::shared_ptr<PositionSet>> positions;  // by the task's place in `among`
  int64_t missing = 0;
};

// Pairs each row that `wanted` gives with a row of its own in `among`. Both are read with the
// table's current schema.
FoundRows SearchRows(Engine& engine, const Table& table, std::vector<ScanTask> wanted,
                     std::vector<ScanTask> among, RowIdentity identity);

}  // namespace bergy
