#include <array>

#include "base/text.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

using Change = plan::AlterTable::Change;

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

Change AddColumns(TokenStream& in, const std::string& opening) {
  plan::ChangeColumns all{.drops_all_first = opening.starts_with("REPLACE")};
  MaybeParenthesized(in, [&] {
    plan::ColumnDefinition column = ParseColumnDefinition(in, ParseColumn(in));
    column.placement = ParsePlacement(in);
    all.changes.emplace_back(std::move(column));
    return true;
  });
  return all;
}

Change DropColumns(TokenStream& in, const std::string& /*opening*/) {
  const bool if_exists = in.Accept("IF EXISTS");
  plan::ChangeColumns all;
  for (const ColumnName& name : MaybeParenthesized(in, [&] { return ParseColumn(in); }))
    all.changes.emplace_back(SchemaChange(column::Drop{name, if_exists}));
  return all;
}

Change RenameColumn(TokenStream& in, const std::string& /*opening*/) {
  const ColumnName name = ParseColumn(in);
  in.Expect("TO");
  return plan::ChangeColumns{{SchemaChange(column::Rename{name, ParseColumn(in).back()})}};
}

Change AlterColumns(TokenStream& in, const std::string& opening) {
  plan::ChangeColumns all;
  const auto add = [&](SchemaChange change) { all.changes.emplace_back(std::move(change)); };
  do {
    const ColumnName name = ParseColumn(in);
    const size_t before = all.changes.size();
    // Hive's form repeats the name, and then gives the type.
    const bool repeats =
        opening.starts_with("CHANGE") && in.AtIdentifier(1) && !in.AtAny("TYPE|SET|DROP|AFTER");
    if (repeats && !EqualsIgnoreCase(in.Peek().text, name.back())) {
      throw Unsupported("CHANGE COLUMN cannot rename a column")
          .WithHint("use RENAME COLUMN")
          .At(in.offset());
    }
    if (repeats) in.Take();
    if (repeats || in.Accept("TYPE")) add(column::SetType{name, ParseTableType(in)});
    if (const auto action = in.AcceptAny("SET NOT NULL|DROP NOT NULL"))
      add(column::SetRequired{name, action == "SET NOT NULL"});
    if (in.Accept("SET DEFAULT"))
      all.changes.emplace_back(plan::SetDefault{name, ParseDefault(in)});
    if (in.Accept("DROP DEFAULT")) add(column::SetDefault{name});
    if (in.Accept("COMMENT")) add(column::SetDoc{name, in.String()});
    if (const auto placement = ParsePlacement(in)) add(column::Move{name, *placement});
    if (all.changes.size() == before)
      throw in.Expected("TYPE, COMMENT, FIRST, AFTER, DROP NOT NULL, SET DEFAULT or DROP DEFAULT");
  } while (in.Accept(","));
  return all;
}

Change ChangeIdentifiers(TokenStream& in, const std::string& opening) {
  const std::vector<ColumnName> names = in.List([&] { return ParseColumn(in); });
  return plan::ChangeColumns{{opening.starts_with("SET")
                                  ? SchemaChange(column::SetIdentifiers{names})
                                  : column::DropIdentifiers{names}}};
}

Change ChangePartitioning(TokenStream& in, const std::string& opening) {
  const bool drops = !opening.starts_with("ADD");
  const bool adds = !opening.starts_with("DROP");
  PartitionChange change;
  if (drops) change.drop = ParseTerm(in);
  if (drops && adds) in.Expect("WITH");
  if (adds) change.add = ParseTerm(in);
  if (adds && in.Accept("AS")) change.name = in.Identifier();
  return change;
}

Change ChangeOrder(TokenStream& in, const std::string& /*opening*/) {
  bool distributed = in.Accept("DISTRIBUTED BY PARTITION");
  const std::optional<std::string> ordering =
      in.AcceptAny("ORDERED BY|LOCALLY ORDERED BY|UNORDERED");
  if (!distributed && !ordering)
    throw in.Expected("ORDERED BY, LOCALLY ORDERED BY, DISTRIBUTED BY PARTITION or UNORDERED");
  plan::SetWriteOrder order;
  if (ordering && ordering != "UNORDERED")
    order.terms = MaybeParenthesized(in, [&] { return ParseSortTerm(in); });
  distributed = distributed || in.Accept("DISTRIBUTED BY PARTITION");
  order.distribution = distributed                ? "hash"
                       : ordering == "ORDERED BY" ? "range"
                       : ordering == "UNORDERED"  ? "none"
                                                  : "";
  return order;
}

int64_t Positive(TokenStream& in) {
  const size_t start = in.offset();
  const int64_t number = in.Integer();
  if (number < 1 || number > INT32_MAX)
    throw Invalid("this must be from 1 to {}", INT32_MAX).At(start);
  return number;
}

int64_t ParseMillis(TokenStream& in) {
  const int64_t count = Positive(in);
  const std::optional<std::string> unit = in.AcceptAny("DAYS|HOURS|MINUTES");
  if (!unit) throw in.Expected("DAYS, HOURS or MINUTES");
  return count * 60'000 * (unit == "DAYS" ? 24 * 60 : unit == "HOURS" ? 60 : 1);
}

std::string ParseRefName(TokenStream& in) {
  if (in.AtIdentifier() && in.Peek().text.empty())
    throw Invalid("a name cannot be empty").At(in.offset());
  return in.Identifier();
}

Change DefineRef(TokenStream& in, const std::string& opening) {
  plan::DefineRef request{.creation = ParseCreation(in, opening)};
  request.name = ParseRefName(in);
  SnapshotRef& ref = request.wanted;
  ref.is_tag = opening.ends_with("TAG");
  if (in.Accept("AS OF VERSION")) request.snapshot_id = in.Integer("a snapshot's id");
  if (in.Accept("RETAIN")) ref.max_ref_age_ms = ParseMillis(in);
  if (ref.is_tag || !in.Accept("WITH SNAPSHOT RETENTION")) return request;
  if (in.At("SNAPSHOTS", 1)) {
    ref.min_snapshots_to_keep = static_cast<int32_t>(Positive(in));
    in.Take();
    if (in.AtEnd()) return request;
  }
  ref.max_snapshot_age_ms = ParseMillis(in);
  return request;
}

Change DropRef(TokenStream& in, const std::string& opening) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropRef{ParseRefName(in), opening.ends_with("TAG"), if_exists};
}

Change ChangeSettings(TokenStream& in, const std::string& opening) {
  if (opening == "RENAME TO") return plan::RenameTo{in.DottedName("the new name")};
  if (opening == "SET LOCATION") return plan::SetLocation{ParseLocation(in)};
  if (opening == "SET TBLPROPERTIES") return plan::SetProperties{in.PropertyList()};
  return ParseUnset(in);
}

struct Action {
  std::string_view openings;
  Change (*parse)(TokenStream&, const std::string&);
};

constexpr auto kActions = std::to_array<Action>({
    {"ADD COLUMNS|ADD COLUMN|REPLACE COLUMNS", AddColumns},
    {"ALTER COLUMN|CHANGE COLUMN|ALTER|CHANGE", AlterColumns},
    {"DROP COLUMNS|DROP COLUMN", DropColumns},
    {"RENAME COLUMN", RenameColumn},
    {"ADD PARTITION FIELD|DROP PARTITION FIELD|REPLACE PARTITION FIELD", ChangePartitioning},
    {"WRITE", ChangeOrder},
    {"SET IDENTIFIER FIELDS|DROP IDENTIFIER FIELDS", ChangeIdentifiers},
    {"RENAME TO|SET LOCATION|SET TBLPROPERTIES|UNSET TBLPROPERTIES", ChangeSettings},
    {"CREATE BRANCH|CREATE TAG|CREATE OR REPLACE BRANCH|CREATE OR REPLACE TAG|REPLACE "
     "BRANCH|REPLACE TAG",
     DefineRef},
    {"DROP BRANCH|DROP TAG", DropRef},
});

}  // namespace

plan::Command ParseAlterTable(TokenStream& in, const std::string& /*opening*/) {
  Name name = in.DottedName("a table");
  for (const Action& action : kActions) {
    if (const auto opening = in.AcceptAny(action.openings))
      return plan::AlterTable{std::move(name), action.parse(in, *opening)};
  }
  throw in.Expected(
      "a change, such as ADD COLUMN, ADD PARTITION FIELD, WRITE ORDERED BY or SET TBLPROPERTIES");
}

plan::Command ParseComment(TokenStream& in, const std::string& opening) {
  const bool is_table = opening.ends_with("TABLE");
  const Name name = in.DottedName(is_table ? "a table" : "a namespace");
  in.Expect("IS");
  if (in.Accept("NULL")) {
    if (is_table) return plan::AlterTable{name, plan::UnsetProperties{{"comment"}}};
    return plan::AlterNamespace{name, {}, {"comment"}};
  }
  const Properties comment = {{"comment", in.String()}};
  if (is_table) return plan::AlterTable{name, plan::SetProperties{comment}};
  return plan::AlterNamespace{name, comment};
}

}  // namespace bergy::spark
