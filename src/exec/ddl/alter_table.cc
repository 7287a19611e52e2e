#include <array>

#include "exec/ddl/defaults.h"
#include "exec/ddl/definitions.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/commit.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/spec/properties.h"

namespace bergy::sql {
namespace {

UpdatePlanner Evolve(std::vector<SchemaChange> changes) {
  return [changes = std::move(changes)](const TableMetadata& table) {
    return EvolveSchema(table, changes);
  };
}

UpdatePlanner Constant(Update update) {
  return [update = std::move(update)](const TableMetadata&) { return Updates{update}; };
}

ColumnName ParseColumn(TokenStream& in) { return in.DottedName("a column").parts; }

template <typename Item>
auto MaybeParenthesized(TokenStream& in, const Item& item) {
  return in.At("(") ? in.ParenthesizedList(item) : in.List(item);
}

std::optional<Placement> ParsePlacement(TokenStream& in) {
  if (in.Accept("FIRST")) return Placement{};
  if (in.Accept("AFTER")) return Placement{ParseColumn(in).back()};
  return std::nullopt;
}

UpdatePlanner AddColumns(Statement& statement) {
  TokenStream& in = statement.in;
  return Evolve(MaybeParenthesized(in, [&]() -> SchemaChange {
    const ColumnName name = ParseColumn(in);
    Field field = ParseColumnDefinition(statement, name.back());
    field.initial_default = field.write_default;
    return column::Add{{name.begin(), name.end() - 1}, std::move(field), ParsePlacement(in)};
  }));
}

UpdatePlanner DropColumns(TokenStream& in) {
  const bool if_exists = in.Accept("IF EXISTS");
  return Evolve(MaybeParenthesized(
      in, [&]() -> SchemaChange { return column::Drop{ParseColumn(in), if_exists}; }));
}

UpdatePlanner RenameColumn(TokenStream& in) {
  const ColumnName name = ParseColumn(in);
  in.Expect("TO");
  return Evolve({column::Rename{name, ParseColumn(in).back()}});
}

UpdatePlanner AlterColumns(Statement& statement) {
  TokenStream& in = statement.in;
  std::vector<SchemaChange> changes;
  do {
    const ColumnName name = ParseColumn(in);
    const size_t before = changes.size();
    if (in.Accept("TYPE")) changes.emplace_back(column::SetType{name, ParseType(in)});
    if (const auto action = in.AcceptAny("SET NOT NULL|DROP NOT NULL")) {
      changes.emplace_back(column::SetRequired{name, action == "SET NOT NULL"});
    }
    if (in.Accept("SET DEFAULT"))
      changes.emplace_back(column::SetDefault{name, ParseDefault(statement)});
    if (in.Accept("DROP DEFAULT")) changes.emplace_back(column::SetDefault{name});
    if (in.Accept("COMMENT")) changes.emplace_back(column::SetDoc{name, in.String()});
    if (const auto placement = ParsePlacement(in))
      changes.emplace_back(column::Move{name, *placement});
    if (changes.size() == before)
      throw in.Expected("TYPE, COMMENT, FIRST, AFTER, DROP NOT NULL, SET DEFAULT or DROP DEFAULT");
  } while (in.Accept(","));
  return Evolve(std::move(changes));
}

template <typename Change>
UpdatePlanner ChangeIdentifiers(TokenStream& in) {
  return Evolve({Change{in.List([&] { return ParseColumn(in); })}});
}

template <bool Drops, bool Adds>
UpdatePlanner ChangePartitioning(TokenStream& in) {
  PartitionChange change;
  if (Drops) change.drop = ParseTerm(in);
  if (Drops && Adds) in.Expect("WITH");
  if (Adds) change.add = ParseTerm(in);
  if (Adds && in.Accept("AS")) change.name = in.Identifier();
  return [change](const TableMetadata& table) { return EvolveSpec(table, change); };
}

UpdatePlanner ChangeOrder(TokenStream& in) {
  bool distributed = in.Accept("DISTRIBUTED BY PARTITION");
  const std::optional<std::string> ordering =
      in.AcceptAny("ORDERED BY|LOCALLY ORDERED BY|UNORDERED");
  if (!distributed && !ordering) {
    throw in.Expected("ORDERED BY, LOCALLY ORDERED BY, DISTRIBUTED BY PARTITION or UNORDERED");
  }
  std::vector<SortTerm> terms;
  if (ordering && ordering != "UNORDERED")
    terms = MaybeParenthesized(in, [&] { return ParseSortTerm(in); });
  distributed = distributed || in.Accept("DISTRIBUTED BY PARTITION");
  // Bergy always sorts the whole of a write. The mode is kept for engines that run on many
  // machines.
  const std::string mode = distributed                ? "hash"
                           : ordering == "ORDERED BY" ? "range"
                           : ordering == "UNORDERED"  ? "none"
                                                      : "";
  return [terms, mode](const TableMetadata& table) {
    Updates updates = ReplaceSortOrder(table, terms);
    if (!mode.empty()) {
      updates.emplace_back(
          update::SetProperties{{{std::string(property::kDistributionMode.name), mode}}});
    }
    return updates;
  };
}

UpdatePlanner SetProperties(TokenStream& in) {
  return [values = in.PropertyList()](const TableMetadata& table) {
    return SetTableProperties(table, values);
  };
}

UpdatePlanner UnsetProperties(TokenStream& in) {
  in.Accept("IF EXISTS");
  const std::vector<std::string> keys = in.ParenthesizedList([&] {
    const size_t start = in.offset();
    std::string key = in.PropertyKey();
    if (key == "format-version")
      throw Invalid("a table's format-version cannot be unset").At(start);
    return key;
  });
  return Constant(update::RemoveProperties{keys});
}

struct Action {
  std::string_view openings;
  UpdatePlanner (*parse)(TokenStream&);
};

constexpr auto kActions = std::to_array<Action>({
    {"DROP COLUMNS|DROP COLUMN", DropColumns},
    {"RENAME COLUMN", RenameColumn},
    {"ADD PARTITION FIELD", ChangePartitioning<false, true>},
    {"DROP PARTITION FIELD", ChangePartitioning<true, false>},
    {"REPLACE PARTITION FIELD", ChangePartitioning<true, true>},
    {"WRITE", ChangeOrder},
    {"SET IDENTIFIER FIELDS", ChangeIdentifiers<column::SetIdentifiers>},
    {"DROP IDENTIFIER FIELDS", ChangeIdentifiers<column::DropIdentifiers>},
    {"SET TBLPROPERTIES", SetProperties},
    {"UNSET TBLPROPERTIES", UnsetProperties},
    {"SET LOCATION",
     [](TokenStream& in) { return Constant(update::SetLocation{ParseLocation(in)}); }},
});

void Alter(Statement& statement, const Name& name, const UpdatePlanner& plan) {
  statement.in.ExpectEnd();
  const Table table = statement.ExistingTable(name);
  CommitTo(table, {plan});
  statement.out.Status("Altered table " + table.FullName());
}

void Rename(Statement& statement, const Name& name) {
  const Table table = statement.ExistingTable(name);
  RequireWritable(table);
  const TableName to = ParseNewName(statement, table, "table");
  table.catalog->RenameTable(table.name, to);
  statement.out.Status(
      fmt::format("Renamed table {} to {}", table.FullName(), FullName(*table.catalog, to)));
}

}  // namespace

TableName ParseNewName(Statement& statement, const Table& old, std::string_view noun) {
  const Name name = statement.in.DottedName("the new name");
  statement.in.ExpectEnd();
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

void AlterTable(Statement& statement) {
  TokenStream& in = statement.in;
  const Name name = in.DottedName("a table");
  if (in.Accept("RENAME TO")) return Rename(statement, name);
  PrepareToChange(statement, statement.Identify(name));
  if (in.AcceptAny("ADD COLUMNS|ADD COLUMN")) return Alter(statement, name, AddColumns(statement));
  if (in.AcceptAny("ALTER COLUMN|CHANGE COLUMN|ALTER|CHANGE"))
    return Alter(statement, name, AlterColumns(statement));
  for (const Action& action : kActions) {
    if (in.AcceptAny(action.openings)) return Alter(statement, name, action.parse(in));
  }
  if (ChangeRef(statement, name)) return;
  in.Refuse("REPLACE COLUMNS");
  throw in.Expected(
      "a change, such as ADD COLUMN, ADD PARTITION FIELD, WRITE ORDERED BY or SET TBLPROPERTIES");
}

void CommentOnTable(Statement& statement) {
  TokenStream& in = statement.in;
  const Name name = in.DottedName("a table");
  in.Expect("IS");
  PrepareToChange(statement, statement.Identify(name));
  Alter(statement, name,
        in.Accept("NULL") ? Constant(update::RemoveProperties{{"comment"}})
                          : Constant(update::SetProperties{{{"comment", in.String()}}}));
}

}  // namespace bergy::sql
