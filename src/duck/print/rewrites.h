#pragma once

#include "spark/plan/bound_relation.h"

// Other ways to write the shapes that DuckDB gets wrong.
namespace bergy {

// DuckDB has no IN for a row and a correlated subquery. For NOT IN it gives NULL if a row has any
// NULL, though its other values may tell it apart.
bound::Expr AsExists(const bound::Node& node);

// DuckDB moves a filter down as far as its columns allow, though that changes how often it is
// drawn. It moves none below the step that computes a random column.
bound::Rel DrawnFirst(bound::Rel rows, const bound::Expr& condition);

}  // namespace bergy
