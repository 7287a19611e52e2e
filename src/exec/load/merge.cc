#include "exec/load/merge.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/dml/merge.h"
#include "ingest/input.h"

namespace bergy::load {
namespace {

namespace out = engine_sql;
using ingest::kFileColumn;
using ingest::kLacksColumn;
using ingest::kPlaceColumn;

// A MERGE says what it did before the transaction commits, which is too soon.
class OnlyWarnings final : public Output {
 public:
  explicit OnlyWarnings(Output& output) : output_(output) {}

  CellFormat format() const override { return output_.format(); }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells /*cells*/) override {}
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& message) override {
    if (message.starts_with("warning:")) output_.Status(message);
  }

 private:
  Output& output_;
};

// The addresses of all that any of the rows lacks.
std::set<std::string> Lacking(sql::Statement& statement) {
  std::set<std::string> addresses;
  statement.session.engine.ForEachRow(
      fmt::format("SELECT DISTINCT unnest(string_split({0}, ']')) FROM {1} WHERE {0} <> ''",
                  out::Name(kLacksColumn), statement.kept.merge_source),
      [&](const Literal::List& row) { addresses.insert(row[0].bytes() + ']'); });
  return addresses;
}

// What a row that matches gets for `field`, which `parent` leads to in both the old row and the
// new.
std::string Updated(const Field& field, const std::string& parent, const std::string& address,
                    const std::set<std::string>& lacking) {
  const std::string path = parent + '.' + Quote(field.name, '`');
  const std::string fresh = "`bergy new`" + path;
  std::string value = fresh;
  const std::string within = address.substr(0, address.size() - 1) + '.';
  if (const auto next = lacking.lower_bound(within);
      next != lacking.end() && next->starts_with(within)) {
    std::vector<std::string> members;
    for (const Field& member : field.type.fields) {
      members.push_back(Updated(member, path, ingest::Address(address, members.size()), lacking) +
                        " AS " + Quote(member.name, '`'));
    }
    value =
        fmt::format("CASE WHEN {0} IS NULL OR `bergy old`{1} IS NULL THEN {0} ELSE struct({2}) END",
                    fresh, path, Join(members, ", "));
  }
  if (!lacking.contains(address)) return value;
  return fmt::format("CASE WHEN contains(`bergy new`.`{}`, '{}') THEN `bergy old`{} ELSE {} END",
                     kLacksColumn, address, path, value);
}

}  // namespace

std::vector<std::string> ResolveKeys(const std::vector<std::string>& keys,
                                     const std::vector<Field>& given) {
  std::vector<std::string> resolved;
  for (const std::string& key : keys) {
    const Field* column = ingest::FindNamed(given, key);
    if (column == nullptr) {
      std::vector<std::string> names(given.size());
      std::ranges::transform(given, names.begin(), &Field::name);
      throw NotFound("--merge-on names column {}, which no file has", key)
          .WithHint(Suggestion(key, names));
    }
    resolved.push_back(column->name);
  }
  return resolved;
}

void KeepRows(sql::Statement& statement, const std::string& query,
              const std::vector<std::string>& keys, const std::vector<ingest::File>& files) {
  Engine& engine = statement.session.engine;
  const std::string rows = statement.kept.merge_source = engine.Materialize(query, sql::kSourceRow);
  const std::string number = out::Name(sql::kSourceRow);
  const auto first = [&](const std::string& select) {
    Literal::List found;
    engine.ForEachRow(select + " LIMIT 1", [&](const Literal::List& row) { found = row; });
    return found;
  };
  const auto place = [&](const std::string& condition) -> std::optional<std::string> {
    const Literal::List row =
        first(fmt::format("SELECT {}, {} FROM {} WHERE {}", out::Name(kFileColumn),
                          out::Name(kPlaceColumn), rows, condition));
    if (row.empty()) return std::nullopt;
    return files[row[0].integer()].Place(row[1].integer());
  };
  std::vector<std::string> columns;
  for (const std::string& key : keys) {
    columns.push_back(out::Name(key));
    if (const std::optional<std::string> found = place(columns.back() + " IS NULL"))
      throw Invalid("{}, column {}: it is a key of --merge-on, but has no value", *found, key);
  }
  const Literal::List pair = first(
      fmt::format("SELECT min({0}), max({0}) FROM {1} GROUP BY {2} HAVING count(*) > 1 ORDER BY 1",
                  number, rows, Join(columns, ", ")));
  if (pair.empty()) return;
  const auto place_of = [&](const Literal& row) {
    return *place(fmt::format("{} = {}", number, row.integer()));
  };
  throw Invalid("{}, column {}: the key is the same as at {}", place_of(pair[1]), Join(keys, ", "),
                place_of(pair[0]))
      .WithHint("leave one row for each key, or add to --merge-on what tells them apart");
}

sql::RowChange::Counts MergeRows(sql::Statement& statement, const sql::Name& table,
                                 const std::vector<std::string>& keys,
                                 const std::vector<Field>& given) {
  std::vector<std::string> matches;
  std::vector<std::string> updates;
  std::vector<std::string> columns;
  std::vector<std::string> values;
  const std::set<std::string> lacking = Lacking(statement);
  for (const Field& column : given) {
    const std::string address = ingest::Address("", columns.size());
    columns.push_back("`bergy old`." + Quote(column.name, '`'));
    values.push_back("`bergy new`." + Quote(column.name, '`'));
    updates.push_back(columns.back() + " = " + Updated(column, "", address, lacking));
    if (std::ranges::count(keys, column.name) > 0)
      matches.push_back(columns.back() + " = " + values.back());
  }
  const std::string text = fmt::format(
      "INTO {} AS `bergy old` USING `bergy new` ON {} WHEN MATCHED THEN UPDATE SET {} "
      "WHEN NOT MATCHED THEN INSERT ({}) VALUES ({})",
      table.ToString(), Join(matches, " AND "), Join(updates, ", "), Join(columns, ", "),
      Join(values, ", "));
  sql::TokenStream parser(text, 0);
  OnlyWarnings output(statement.out);
  sql::Statement merge(statement.session, parser, output, statement.kept);
  return sql::MergeKeptSource(merge);
}

}  // namespace bergy::load
