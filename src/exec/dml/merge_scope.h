#pragma once

#include <vector>

#include "exec/dml/row_change.h"

// Which of a target's rows a MERGE's source may match, so that the others need not be read.
namespace bergy::exec {

// A column of the target that ON equates with something of the source alone.
struct MergeKey {
  FieldPath column;
  Expr value;  // in the column's type; null if many of that type may equal it
  bool null_safe = false;
  Expr written;  // the other side, if it has the column's very type
};

std::vector<MergeKey> FindMergeKeys(const RowChange& target, const Expr& on);

// In `values`, which a match gives the columns, puts a key's old value for the one that it equals.
void KeepKeys(const RowChange& target, const std::vector<MergeKey>& keys,
              std::vector<Expr>& values);

// True of every row of the target that has the keys of some row of the source.
Predicate KeyScope(Engine& engine, const RowChange& target, const std::vector<MergeKey>& keys,
                   const bound::Rel& source);

}  // namespace bergy::exec
