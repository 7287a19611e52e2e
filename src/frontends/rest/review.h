#pragma once

#include "iceberg/catalog/catalog.h"

namespace bergy::server {

// The table that a client's updates would make of `base`. Apply leaves much to the planners that
// call it, and a client is not trusted so far: this also throws kInvalid if Bergy or Java could not
// open the result, or would misread its files, and kStale if a new plan may succeed. It holds
// nothing against the updates that was wrong with `base` already.
TableMetadata Review(const TableState& base, const Updates& updates);

// Throws kInvalid if Java could not load a view with this schema.
void ReviewViewSchema(const Schema& schema);

}  // namespace bergy::server
