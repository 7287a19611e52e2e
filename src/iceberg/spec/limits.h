#pragma once

namespace bergy {

// How many arrays and maps may lie one within another. Each doubles the time that the Parquet
// reader takes to find the end of a column.
inline constexpr int kMostNestedLists = 20;

}  // namespace bergy
