#pragma once

#include "spark/parser/token_stream.h"
#include "spark/plan/relation.h"

namespace bergy::spark {

// What follows GROUP BY. ROLLUP and CUBE are spelled out as sets.
plan::Grouping ParseGrouping(TokenStream& in);

}  // namespace bergy::spark
