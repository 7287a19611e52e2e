#pragma once

#include <optional>

#include "spark/plan/bound_expression.h"

namespace bergy::bound {

// The value of a constant expression, unless it takes the engine to compute it. Throws what
// computing it throws.
std::optional<Literal> Fold(const Expr& value, const spark::Zone& zone);

// The same, and gives nothing where that throws kInvalid.
std::optional<Literal> TryFold(const Expr& value, const spark::Zone& zone);

}  // namespace bergy::bound
