#pragma once

#include "spark/plan/bound_expression.h"

namespace bergy::bound {

// A struct with a field for each column.
inline DataType RowTypeOf(const std::vector<Column>& columns) {
  DataType row{spark::Kind::kStruct};
  for (const Column& column : columns) {
    row.names.push_back(column.name);
    row.children.push_back(column.type);
  }
  return row;
}

}  // namespace bergy::bound
