#pragma once

#include <duckdb/planner/expression.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <functional>

#include "iceberg/scan/predicate.h"
#include "iceberg/spec/type.h"

namespace bergy {

// The table's column that a column reference stands for, or null.
using ColumnResolver = std::function<const Field*(const duckdb::Expression&)>;

// For the references to a scan in a plan. Both arguments must outlive the result.
ColumnResolver ResolverFor(const duckdb::LogicalGet& scan, const std::vector<Field>& columns);

// A predicate that every row which passes `filter` matches. What cannot be expressed is left out,
// so other rows may match too.
Predicate ToPredicate(const duckdb::Expression& filter, const ColumnResolver& resolve);

// The other way round: every row that matches this one passes `filter`.
Predicate ToStrictPredicate(const duckdb::Expression& filter, const ColumnResolver& resolve);

// Either of those, for a scan's filter on one column.
Predicate ToPredicate(const duckdb::TableFilter& filter, const Field& column, bool strict);

}  // namespace bergy
