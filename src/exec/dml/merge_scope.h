#pragma once

#include <string>
#include <vector>

#include "exec/dml/row_change.h"

namespace bergy::sql {

// An equality in a MERGE's ON clause between a column of the target and a value of the source.
struct MergeKey {
  FieldPath column;
  std::string value;  // in the engine's SQL, as the column's type; empty if that would change it
  bool null_safe = false;
};

// `source` is a FROM clause's text, with its alias.
std::vector<MergeKey> FindMergeKeys(Engine& engine, const RowChange& target, const Expression& on,
                                    const std::string& source, const std::string& source_alias);

// A predicate that is true of every target row whose keys are those of some source row.
Predicate KeyScope(Engine& engine, const RowChange& target, const std::vector<MergeKey>& keys,
                   const std::string& source);

}  // namespace bergy::sql
