#pragma once

#include <vector>

#include "iceberg/spec/type.h"

namespace bergy {

// A small table in memory, such as a table's list of snapshots.
struct Relation {
  std::vector<Field> columns;
  std::vector<Literal::List> rows;
};

}  // namespace bergy
