#pragma once

#include <string>
#include <vector>

#include "upkeep/compact/rewrite.h"

namespace bergy {

// The table as a rewrite writes it: with the recipe's schema, spec, order and file size. An order
// that the table does not have gets id 0 in the new files. Throws kInvalid if these do not fit
// together.
TableMetadata LayoutFor(const TableMetadata& table, const RewriteRecipe& recipe);

inline constexpr size_t kMostZOrderColumns = 16;

// A sort key, in terms of StoredColumn, that interleaves the bits of `columns` of the rows that
// `from` gives. A value counts by its rank in a sample of those rows, so that the columns weigh the
// same whatever their types, ranges and skew.
bound::Expr ZOrderKey(Engine& engine, const std::vector<FieldId>& columns,
                      const bound::TableRows& from);

// Whether the table still has the columns that the spec is made from.
bool CanWrite(const TableMetadata& metadata, const PartitionSpec& spec);

}  // namespace bergy
