#pragma once

#include "spark/parser/token_stream.h"
#include "spark/plan/relation.h"

namespace bergy::spark {

// The grouping sets that CUBE and ROLLUP make of their parts.
using GroupingSets = std::vector<std::vector<size_t>>;
GroupingSets Cube(const GroupingSets& parts);
GroupingSets Rollup(const GroupingSets& parts);

// What follows GROUP BY. ROLLUP and CUBE are spelled out as sets.
plan::Grouping ParseGrouping(TokenStream& in);

}  // namespace bergy::spark
