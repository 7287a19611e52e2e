#pragma once

#include <string>
#include <vector>

#include "spark/plan/build_relations.h"

namespace bergy::exec {

// A query whose rows go to Hive's folders, such as day=2026-03-01/, by the values of some columns.
struct PartitionedRows {
  // Throws kInvalid for a column that is missing, or that cannot name a folder.
  PartitionedRows(bound::Query rows, const std::vector<std::string>& columns);

  // For the values of `keys`. It ends in a slash, unless there are none.
  std::string Folder(const Literal::List& values) const;

  bound::Query query;             // the other columns, with the rows of each folder together
  std::vector<bound::Expr> keys;  // strings, in which a NULL is empty
  std::vector<std::string> names;
};

}  // namespace bergy::exec
