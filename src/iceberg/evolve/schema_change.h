#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "iceberg/evolve/updates.h"

namespace bergy {

// Where a column goes among its siblings.
struct Placement {
  std::optional<std::string> after;  // nothing means first
};

// clang-format off
namespace column {
struct Add { ColumnName parent; Field field; std::optional<Placement> placement; };
struct Drop { ColumnName name; bool if_exists = false; };
struct Rename { ColumnName name; std::string new_name; };
struct SetType { ColumnName name; Type type; };
struct SetRequired { ColumnName name; bool required; };
struct SetDoc { ColumnName name; std::string doc; };
// For later writes. `json` is given the field as it is by then; with none, the default is dropped.
struct SetDefault { ColumnName name; std::function<std::string(const Field&)> json; };
struct Move { ColumnName name; Placement placement; };
struct SetIdentifiers { std::vector<ColumnName> names; };
struct DropIdentifiers { std::vector<ColumnName> names; };
}  // namespace column
// clang-format on

using SchemaChange = std::variant<column::Add, column::Drop, column::Rename, column::SetType,
                                  column::SetRequired, column::SetDoc, column::SetDefault,
                                  column::Move, column::SetIdentifiers, column::DropIdentifiers>;

// The updates that make `changes`, in order, to the current schema, and that keep the name mapping
// and the properties of columns in step. Throws if existing data could not be read afterwards.
Updates EvolveSchema(const TableMetadata& table, const std::vector<SchemaChange>& changes);

// Adds the updates that make `schema` current, with the same care for properties.
void ReplaceSchema(const TableMetadata& table, const Schema& schema, Updates& updates);

// Throws kInvalid if two siblings' names differ only in letter case, which SQL cannot tell apart.
void RequireDistinctNames(const std::vector<Field>& fields);

}  // namespace bergy
