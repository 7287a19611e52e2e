#pragma once

#include <functional>

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/change.h"

namespace bergy {

// Throws kInvalid if a table of this format version cannot hold what `change` adds.
void CheckShape(const Change& change, const TableMetadata& metadata);

// Throws kConflict if files that were written with that schema would now be misread, or break a
// NOT NULL. Replacing a table does that: its columns keep their ids, but may have any type.
void CheckStillFits(const Schema& written, const TableMetadata& now);

// Visits what each commit on the change's branch has added or deleted since snapshot `read`. Throws
// kConflict if that is no longer in the branch's history.
void VisitUnseen(const Change& change, const TableState& table, std::optional<SnapshotId> read,
                 const std::function<void(const Snapshot&, const ManifestEntry&)>& visit);

// Whether new equality deletes would not do to a rewrite's output what they do to its input.
bool DefeatsRewrite(const Change& rewrite, const TableMetadata& metadata,
                    const ContentFile& deletes);

// What the commits since a change was made have done, as far as it can go on after them.
struct Meanwhile {
  bool has_rewrites = false;          // that were passed over
  std::optional<SnapshotId> remover;  // the newest of the others that removed any rows
};

// Throws kConflict, naming the other commit, if one made since snapshot `read` invalidates
// `change`, which has a read set. With `past_rewrites` it passes over those that only rewrote
// files, and the caller must then redirect the change past them.
Meanwhile CheckConflicts(const Change& change, const TableState& table,
                         std::optional<SnapshotId> read, bool past_rewrites);

}  // namespace bergy
