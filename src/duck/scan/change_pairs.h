#pragma once

#include <vector>

#include "duck/engine.h"

// What a changelog view makes of deleted and inserted rows that belong together. Each function
// takes and gives labelled tasks, to which no equality deletes apply.
namespace bergy {

// Within a commit, each deleted row cancels one inserted row that is the same.
std::vector<ScanTask> WithoutCarryOvers(Engine& engine, const Table& table,
                                        std::vector<ScanTask> changes);

// Follows the balance of each row's inserts and deletes. What is left of it at the end is put down
// to the commit in which it last left zero.
std::vector<ScanTask> NetChanges(Engine& engine, const Table& table, std::vector<ScanTask> changes);

// A deleted and an inserted row of one commit that have the same keys are an update. Throws
// kInvalid if more rows than those two have them.
std::vector<ScanTask> WithUpdates(Engine& engine, const Table& table, std::vector<ScanTask> changes,
                                  const std::vector<FieldId>& keys);

}  // namespace bergy
