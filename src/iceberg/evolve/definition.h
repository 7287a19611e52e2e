#pragma once

#include <string>
#include <vector>

#include "iceberg/evolve/layout_change.h"

namespace bergy {

struct TableDefinition {
  std::vector<Field> columns;  // their ids are ignored
  std::vector<Term> partitioning;
  std::vector<SortTerm> order;
  std::vector<ColumnName> identifiers;
  std::string location;   // empty keeps that of the table being replaced
  Properties properties;  // may hold "format-version"
};

// The updates that create a table from a blank, or that replace an existing one. Replacing leaves
// the table empty, and keeps its history, its other refs and its properties.
Updates DefineTable(const TableMetadata& table, const TableDefinition& definition);

// The updates that set properties. "format-version" upgrades the table, and is not stored.
Updates SetTableProperties(const TableMetadata& table, Properties values);

}  // namespace bergy
