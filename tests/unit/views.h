#pragma once

#include "iceberg/evolve/view.h"
#include "support.h"

namespace bergy {

// A view with one column of this name.
inline ViewDefinition ViewOf(const std::string& column) {
  return {{0, {{FieldId{1}, column, {Type::Kind::kInt}}}},
          {.representations = {{"spark", "SELECT 1 AS " + column}}, .default_namespace = {"db"}}};
}

}  // namespace bergy
