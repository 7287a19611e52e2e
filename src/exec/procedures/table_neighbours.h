#pragma once

#include "exec/session/statement.h"
#include "iceberg/commit/neighbours.h"

namespace bergy::exec {

// Where to look for tables that share files with this one, which need not have been loaded: in its
// catalog, and in all the catalogs of the embedded warehouse if it is in one of them.
Neighbours NeighboursOf(Statement& statement, const Table& table);

}  // namespace bergy::exec
