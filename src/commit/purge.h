#pragma once

#include "catalog/catalog.h"

namespace bergy {

// Drops a table, then deletes the files that its metadata reaches, and no others. If any of that
// metadata cannot be read, or the table has gc.enabled=false, it throws and changes nothing.
void PurgeTable(const Table& table);

}  // namespace bergy
