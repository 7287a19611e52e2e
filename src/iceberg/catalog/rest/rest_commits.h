#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "iceberg/catalog/rest/rest_messages.h"

// Commits in the form that servers need, Java's above all.
namespace bergy::rest {

// Whether Portable must be given the table's current metadata; otherwise a blank will do.
bool DependsOnState(const TableCommit& commit);

// The same commit, such that a server that applies it as Java does ends with what Apply would.
// Throws as Check and Apply do, if it depends on the state and cannot be made on `current`.
TableCommit Portable(const TableCommit& commit, const TableMetadata& current);

// The request to create the table that `definition` makes from a blank. The catalog's properties
// may add to the table's, since a server may have set table-default.* or table-override.*.
CreateTable CreateRequest(const std::string& name, const Updates& definition,
                          const Properties& catalog);

// The updates that make, from a blank, the table that a server staged in answer to `request`.
// Throws kUnsupported if it does not have the columns that were asked for.
Updates StagedUpdates(const CreateTable& request, const TableMetadata& staged);

template <typename Kind, typename Variant>
bool Has(const std::vector<Variant>& items) {
  return std::ranges::any_of(
      items, [](const Variant& item) { return std::holds_alternative<Kind>(item); });
}

}  // namespace bergy::rest
