#pragma once

#include "iceberg/catalog/catalog.h"

namespace bergy::exec {

class Statement;

// AdoptCopies, for a statement that is about to load `place`, or some other table of its catalog,
// in order to change it. Returns whether tables that were loaded before may be out of date.
bool PrepareToChange(Statement& statement, const Table& place);

}  // namespace bergy::exec
