#pragma once

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/neighbours.h"

namespace bergy {

// Drops a table, which need not have been loaded. Where that deletes its folder, it throws and
// changes nothing if another table uses a file in there.
void DropFromCatalog(const Table& table, Neighbours& neighbours);

// Drops a table, then deletes the files that its metadata reaches, but for those that are not its
// alone. Returns how many those are. If it cannot tell which they are, or the table has
// gc.enabled=false, it throws and changes nothing.
int64_t PurgeTable(const Table& table, Neighbours neighbours = Neighbours());

}  // namespace bergy
