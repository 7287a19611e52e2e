#pragma once

#include <vector>

#include "spark/plan/bound_relation.h"

namespace bergy::bound {

// The scans of tables within it, those of its subqueries included.
std::vector<const TableScan*> ScansIn(const Relation& relation);

}  // namespace bergy::bound
