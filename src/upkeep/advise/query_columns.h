#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "upkeep/host.h"

namespace bergy {

// How some statements use a table's columns in ways that can skip files.
struct ColumnUses {
  int64_t statements = 0;              // that name the table
  std::map<FieldId, int64_t> filters;  // how many of them compare a column with a value
  std::set<FieldId> others;            // in any condition, in min and max, or in ORDER BY

  // The filtered columns, the most often filtered first.
  std::vector<FieldId> ByFilters() const;
};

// It reads plans, and binds nothing, since a log of queries has parameters, other engines'
// functions, and tables that are not here. Throws kInvalid if no statement names the table.
ColumnUses FindColumnUses(const Host& host, const Table& table, std::string_view script);

}  // namespace bergy
