#pragma once

#include "catalog/catalog.h"
#include "commit/change.h"

namespace bergy {

// Throws kInvalid if a table of this format version cannot hold what `change` adds.
void CheckShape(const Change& change, const TableMetadata& metadata);

// Throws kConflict, naming the other commit, if one made since snapshot `read` invalidates
// `change`, which has a read set.
void CheckConflicts(const Change& change, const TableState& table, std::optional<SnapshotId> read);

}  // namespace bergy
