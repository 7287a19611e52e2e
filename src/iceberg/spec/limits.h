#pragma once

namespace bergy {

// How many arrays and maps may lie one within another in a Parquet file. Each doubles the time that
// the reader takes to find the end of a column.
inline constexpr int kMostNestedLists = 20;

}  // namespace bergy
