#pragma once

#include "spark/plan/bound_expression.h"

namespace bergy {

// kBuildName(position, leaf, ...) is replaced, as soon as DuckDB has bound its leaves, by the
// expression at that position in Sources. The leaves come in the order of a walk from the left.
inline constexpr const char* kBuildName = "bergy_build";

// kAccumulateName(position, argument, ...) is the aggregate at that position.
inline constexpr const char* kAccumulateName = "bergy_accumulate";

// Whether it takes DuckDB's binder to bind the node. The value of a leaf is cast to its type.
inline bool IsLeaf(const bound::Node& node) {
  return (node.If<bound::Parameter>() != nullptr && node.type.kind != spark::Kind::kNull) ||
         node.If<bound::Reference>() != nullptr || node.If<bound::Native>() != nullptr ||
         node.If<bound::Subquery>() != nullptr;
}

}  // namespace bergy
