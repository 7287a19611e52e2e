#pragma once

#include "spark/plan/bound_relation.h"

// A scan skips files, row groups and pages by comparisons of bare columns. These rules turn a
// condition such as `year(ts) = 2024 AND month(ts) = 2` into the plain range of `ts`.
namespace bergy::bound {

// A condition that is true of the same rows of `inputs`, though it may be NULL for false or false
// for NULL. A range takes the place of the terms that it decides exactly, and goes beside others.
Expr WithPlainRanges(const Expr& condition, const std::vector<Rel>& inputs,
                     const spark::Zone& zone);

// Rows of which the same ones meet the condition. It adds ranges to the scans whose columns the
// condition cannot name: those under a grouping, a set operation or a table of a WITH clause.
Rel WithInnerRanges(const Rel& rows, const Expr& condition, const spark::Zone& zone);

}  // namespace bergy::bound
