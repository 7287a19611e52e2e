#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/evolve/updates.h"

namespace bergy {

// A transform of a column that is given by name.
struct Term {
  ColumnName column;
  Transform transform;
};

// As SQL spells it, such as "days(seen_at)" or "bucket(16, id)".
std::string TermToString(const Schema& schema, FieldId source_id, const Transform& transform);

// A name in SQL, in backquotes if it needs them.
std::string QuoteName(const std::string& name);

struct PartitionChange {
  // An identity term may also give the name of a partition field.
  std::optional<Term> drop;
  std::optional<Term> add;
  std::optional<std::string> name;  // of the added field
};

Updates EvolveSpec(const TableMetadata& table, const PartitionChange& change);

// The spec for a new table, or for one that replaces `table`.
PartitionSpec BuildSpec(const TableMetadata& table, const Schema& schema,
                        const std::vector<Term>& terms);

struct SortTerm {
  Term term;
  bool descending = false;
  bool nulls_first = true;
};

SortOrder BuildSortOrder(const Schema& schema, const std::vector<SortTerm>& terms);
Updates ReplaceSortOrder(const TableMetadata& table, const std::vector<SortTerm>& terms);

}  // namespace bergy
