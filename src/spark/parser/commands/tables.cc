#include <set>

#include "base/text.h"
#include "iceberg/spec/properties.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

void ParseProvider(TokenStream& in, Properties& properties) {
  Placed(in.offset(), [&] { ApplyProvider(Lower(in.Identifier("iceberg")), properties); });
}

// Hive's way is to define a partition column here, and not among the others.
Term ParsePartitioning(TokenStream& in, plan::CreateTable& table) {
  if (!in.AtIdentifier(1)) return ParseTerm(in);
  std::string name = in.Identifier();
  table.columns.push_back({{}, ParseField(in, name)});
  return {{std::move(name)}};
}

// (column) INTO n BUCKETS
Term ParseBuckets(TokenStream& in) {
  const size_t start = in.offset();
  const std::vector<std::string> columns = ParseColumnNames(in);
  in.Refuse("SORTED BY");
  in.Expect("INTO");
  const int64_t count = in.Integer("a number of buckets");
  in.Expect("BUCKETS");
  if (columns.size() > 1)
    throw Unsupported("buckets of several columns are not supported").At(start);
  if (count < 1 || count > INT32_MAX) throw Invalid("there cannot be {} buckets", count).At(start);
  return {columns, {Transform::Kind::kBucket, static_cast<int32_t>(count)}};
}

// SHOW CREATE TABLE prints these among the properties, and what it prints can be run again.
void TakeShownProperties(TableDefinition& definition) {
  Properties& properties = definition.properties;
  for (const char* shown : {"current-snapshot-id", "format"}) properties.erase(shown);
  if (const auto order = properties.extract("sort-order")) {
    try {
      definition.order = TokenStream::Whole(order.mapped(), [](TokenStream& in) {
        return in.List([&] { return ParseSortTerm(in); });
      });
    } catch (const Error& error) {
      throw Invalid("table property sort-order cannot be '{}': {}", order.mapped(), error.what());
    }
  }
  if (const auto identifiers = properties.extract("identifier-fields")) {
    std::string list = identifiers.mapped();
    if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
    for (const std::string& name : Split(list, ','))
      definition.identifiers.push_back(Split(Trim(name), '.'));
  }
}

void ParseClauses(TokenStream& in, plan::CreateTable& table) {
  TableDefinition& definition = table.definition;
  std::optional<Term> buckets;
  Properties options;
  for (std::set<std::string> seen;;) {
    in.Refuse("CLUSTER BY|STORED AS|STORED BY|ROW FORMAT|SKEWED BY");
    const size_t start = in.offset();
    const std::optional<std::string> clause =
        in.AcceptAny("USING|PARTITIONED BY|CLUSTERED BY|LOCATION|COMMENT|TBLPROPERTIES|OPTIONS");
    if (!clause) break;
    if (!seen.insert(*clause).second)
      throw Invalid("{} is given twice", *clause).As("DUPLICATE_CLAUSES").At(start);
    if (clause == "USING") ParseProvider(in, definition.properties);
    if (clause == "LOCATION") definition.location = ParseLocation(in);
    if (clause == "COMMENT") definition.properties["comment"] = in.String();
    if (clause == "TBLPROPERTIES") definition.properties.merge(in.PropertyList());
    if (clause == "OPTIONS") options = in.PropertyList();
    if (clause == "CLUSTERED BY") buckets = ParseBuckets(in);
    if (clause == "PARTITIONED BY")
      definition.partitioning = in.ParenthesizedList([&] { return ParsePartitioning(in, table); });
  }
  if (buckets) definition.partitioning.push_back(*buckets);
  definition.properties.merge(options);
}

}  // namespace

plan::Written<plan::Expression> ParseDefault(TokenStream& in) {
  const size_t start = in.offset();
  if (in.AtEnd() || in.AtAny(",|)")) throw in.Expected("a constant");
  plan::Expression value = ParseValue(in);
  value.offset = start;
  return {std::move(value), in.Kept(in.TextFrom(start))};
}

plan::ColumnDefinition ParseColumnDefinition(TokenStream& in, ColumnName name) {
  plan::ColumnDefinition column{{name.begin(), name.end() - 1}, ParseField(in, name.back())};
  if (!in.Accept("DEFAULT")) return column;
  column.default_value = ParseDefault(in);
  ParseFieldOptions(in, column.field);
  return column;
}

plan::Command ParseCreateTable(TokenStream& in, const std::string& opening) {
  plan::CreateTable table{.creation = ParseCreation(in, opening)};
  table.name = in.DottedName("a table's name");
  if (in.Accept("LIKE")) {
    table.like = in.DottedName("a table");
  } else if (in.At("(") && !in.AtAny("SELECT|WITH|(", 1)) {
    table.columns = in.ParenthesizedList([&] {
      in.Refuse("PRIMARY KEY|FOREIGN KEY");
      return ParseColumnDefinition(in, {in.Identifier("a column's name")});
    });
  }
  ParseClauses(in, table);
  if (!table.like && (in.Accept("AS") || AtQuery(in) || in.At("("))) {
    if (!table.columns.empty()) {
      throw Invalid(
          "a table that is made AS a query takes its columns from it, so they cannot be listed")
          .At(in.offset());
    }
    table.query = ParseQuery(in);
  }
  TakeShownProperties(table.definition);
  return table;
}

plan::Command ParseDropTable(TokenStream& in, const std::string& /*opening*/) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropTable{in.DottedName("a table"), if_exists, in.Accept("PURGE")};
}

}  // namespace bergy::spark
