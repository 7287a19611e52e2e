#pragma once

#include <algorithm>

#include "iceberg/spec/schema.h"

namespace bergy {

// Whatever their ids. Identifier fields are a set, so their order alone makes no new schema.
inline bool IsSameSchema(const Schema& a, const Schema& b) {
  return a.fields == b.fields && std::ranges::is_permutation(a.identifier_ids, b.identifier_ids);
}

}  // namespace bergy
