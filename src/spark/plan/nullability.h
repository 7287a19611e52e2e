#pragma once

#include <string_view>
#include <vector>

#include "spark/plan/bound_expression.h"

// Where Spark says that a value cannot be NULL. In doubt, it can.
namespace bergy::bound {

bool CastMayBeNull(const DataType& from, const DataType& to);

// The result of a function in spark/functions, with NULL allowed only where it may occur.
DataType WithNullability(DataType result, std::string_view function,
                         const std::vector<Expr>& arguments);

// The type that the values have in common, with NULL allowed where any of them has it.
DataType WithNullsOf(DataType type, const std::vector<DataType>& values);

}  // namespace bergy::bound
