#pragma once

#include <string>

#include "duck/engine.h"

namespace bergy {

// Returns a FROM clause's text, as Engine::Attach does, for the metadata table position_deletes.
// `snapshot` may be null. The positions of deletion vectors are held in memory.
bound::Query ReadPositionDeletes(Engine& engine, const Table& table, const Snapshot* snapshot);

}  // namespace bergy
