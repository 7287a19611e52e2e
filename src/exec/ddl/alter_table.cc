#include <algorithm>

#include "base/overloaded.h"
#include "exec/ddl/defaults.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "iceberg/spec/properties.h"

namespace bergy::exec {
namespace {

Updates UpdatesFor(Statement& statement, const plan::ChangeColumns& all,
                   const TableMetadata& table) {
  std::vector<SchemaChange> changes;
  for (size_t i = 0; all.drops_all_first && i < table.schema().fields.size(); ++i)
    changes.emplace_back(column::Drop{{table.schema().fields[i].name}});
  for (const auto& change : all.changes) {
    changes.push_back(std::visit(
        Overloaded{[](const SchemaChange& plain) { return plain; },
                   [&](const plan::ColumnDefinition& column) -> SchemaChange {
                     Field field = FieldOf(statement, column);
                     field.initial_default = field.write_default;
                     return column::Add{column.parent, std::move(field), column.placement};
                   },
                   [&](const plan::SetDefault& set) -> SchemaChange {
                     return column::SetDefault{set.column, [&](const Field& field) {
                                                 return DefaultOf(statement, set.value, field);
                                               }};
                   }},
        change));
  }
  return EvolveSchema(table, changes);
}

Updates UpdatesFor(Statement& /*statement*/, const PartitionChange& change,
                   const TableMetadata& table) {
  return EvolveSpec(table, change);
}

// Bergy always sorts the whole of a write. The mode is kept for engines that run on many machines.
Updates UpdatesFor(Statement& /*statement*/, const plan::SetWriteOrder& order,
                   const TableMetadata& table) {
  Updates updates = ReplaceSortOrder(table, order.terms);
  if (!order.distribution.empty())
    updates.emplace_back(update::SetProperties{
        {{std::string(property::kDistributionMode.name), order.distribution}}});
  return updates;
}

Updates UpdatesFor(Statement& /*statement*/, const plan::SetProperties& set,
                   const TableMetadata& table) {
  return SetTableProperties(table, set.values);
}

Updates UpdatesFor(Statement& /*statement*/, const plan::UnsetProperties& unset,
                   const TableMetadata& /*table*/) {
  if (std::ranges::count(unset.keys, "format-version") > 0)
    throw Invalid("a table's format-version cannot be unset");
  return {update::RemoveProperties{unset.keys}};
}

Updates UpdatesFor(Statement& /*statement*/, const plan::SetLocation& set,
                   const TableMetadata& /*table*/) {
  return {update::SetLocation{set.location}};
}

void Rename(Statement& statement, const Name& name, const Name& new_name) {
  const Table table = statement.ExistingTable(name);
  RequireWritable(table);
  const TableName to = NewName(statement, table, new_name, "table");
  table.catalog->RenameTable(table.name, to);
  statement.out.Status(
      fmt::format("Renamed table {} to {}", table.FullName(), FullName(*table.catalog, to)));
}

}  // namespace

TableName NewName(Statement& statement, const Table& old, const Name& name, std::string_view noun) {
  // The new name is within the same catalog, which it may repeat.
  Namespace space(name.parts.begin(), name.parts.end() - 1);
  if (space.size() > 1 && statement.session.catalogs.Find(space[0])) {
    if (space[0] != old.catalog->name()) {
      throw Unsupported("cannot move a {} to another catalog", noun).At(name.offset);
    }
    space.erase(space.begin());
  }
  return {space.empty() ? old.name.space : space, name.parts.back()};
}

void Run(Statement& statement, const plan::AlterTable& command) {
  if (const auto* rename = std::get_if<plan::RenameTo>(&command.change))
    return Rename(statement, command.name, rename->name);
  PrepareToChange(statement, statement.Identify(command.name));
  const Table table = statement.ExistingTable(command.name);
  std::visit(Overloaded{[](const plan::RenameTo& /*rename*/) {},
                        [&](const plan::DefineRef& ref) { ChangeRef(table, ref); },
                        [&](const plan::DropRef& ref) { ChangeRef(table, ref); },
                        [&](const auto& change) {
                          CommitTo(table, {[&](const TableMetadata& base) {
                                     return UpdatesFor(statement, change, base);
                                   }});
                        }},
             command.change);
  statement.out.Status("Altered table " + table.FullName());
}

}  // namespace bergy::exec
