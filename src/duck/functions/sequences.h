#pragma once

#include <duckdb/function/scalar_function.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

#include "spark/plan/bound_expression.h"

// A function in spark/functions that is_random gives the next value of a sequence. For a seed to
// give the same result each time, the same rows must reach it in the same order.
namespace bergy {

// kDrawName(position, argument, ...) runs such a function.
inline constexpr const char* kDrawName = "bergy_draw";

duckdb::ScalarFunction DrawFunction();

// If so, its query must run on one thread.
bool HasSequence(const bound::Expr& value);

// Keeps the filters that stand above such a call from being applied before it.
duckdb::OptimizerExtension SequenceBarriers();

}  // namespace bergy
