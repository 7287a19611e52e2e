#pragma once

#include <string>
#include <vector>

#include "duck/engine.h"

namespace bergy {

// Returns a FROM clause's text, as Engine::Attach does, for the rows that `snapshots` inserted and
// deleted. It has the table's columns, and then _change_type, _change_ordinal and
// _commit_snapshot_id. A row that copy-on-write only moved is both deleted and inserted, as in
// Spark. Compactions are left out.
bound::Query ReadChanges(Engine& engine, const Table& table,
                         std::vector<const Snapshot*> snapshots);

}  // namespace bergy
