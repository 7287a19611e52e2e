#include "exec/load/merge.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "exec/dml/merge.h"
#include "ingest/input.h"

namespace bergy::load {
namespace {

using bound::Ref;
using plan::Expression;

// The aliases of the target and the source.
constexpr const char* kOld = "old";
constexpr const char* kNew = "new";

// A MERGE says what it did before the transaction commits, which is too soon.
class OnlyWarnings final : public Output {
 public:
  explicit OnlyWarnings(Output& output) : output_(output) {}

  CellFormat format() const override { return output_.format(); }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells /*cells*/) override {}
  void End() override {}
  void Statement(std::string_view /*text*/) override {}
  void Status(const std::string& /*message*/) override {}
  void Warn(const std::string& message) override { output_.Warn(message); }

 private:
  Output& output_;
};

const bound::Column& Named(const bound::Query& rows, const std::string& name) {
  return *std::ranges::find(rows.columns, name, &bound::Column::name);
}

// The addresses of all that any of the rows lacks.
std::set<std::string> Lacking(Engine& engine, const bound::Query& rows) {
  std::set<std::string> addresses;
  engine.ForEachRow(bound::Grouped(rows.rows, {Ref(Named(rows, ingest::kLacksColumn))}, {}),
                    [&](const Literal::List& row) {
                      for (const std::string& address : Split(row[0].bytes(), ']'))
                        addresses.insert(address + ']');
                    });
  return addresses;
}

Expression ColumnOf(const char* table, ColumnName path) {
  path.insert(path.begin(), table);
  return {plan::Column{std::move(path)}};
}

// What a row that matches gets for `field`, which `path` leads to in both the old row and the new.
Expression Updated(const Field& field, ColumnName path, const std::string& address,
                   const std::set<std::string>& lacking) {
  path.push_back(field.name);
  const Expression fresh = ColumnOf(kNew, path);
  const Expression old = ColumnOf(kOld, path);
  Expression value = fresh;
  const std::string within = address.substr(0, address.size() - 1) + '.';
  if (const auto next = lacking.lower_bound(within);
      next != lacking.end() && next->starts_with(within)) {
    std::vector<Expression> members;
    for (const Field& member : field.type.fields)
      members.push_back(
          {plan::Alias{{member.name}},
           {Updated(member, path, ingest::Address(address, members.size()), lacking)}});
    const Expression either_null =
        plan::Operator("or", {plan::Operator("isnull", {fresh}), plan::Operator("isnull", {old})});
    value =
        plan::Operator("when", {either_null, fresh, plan::Function("struct", std::move(members))});
  }
  if (!lacking.contains(address)) return value;
  return plan::Operator(
      "when",
      {plan::Function("contains", {ColumnOf(kNew, {ingest::kLacksColumn}), plan::TextOf(address)}),
       old, value});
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

bound::Query KeepRows(exec::Statement& statement, const bound::Query& query,
                      const std::vector<std::string>& keys,
                      const std::vector<ingest::File>& files) {
  Engine& engine = statement.session.engine;
  bound::Query rows = statement.kept.merge_source.emplace(engine.Materialize(query));
  const bound::Expr number = Ref(rows.columns.back());
  rows.columns.pop_back();
  const auto place = [&](const bound::Expr& condition) -> std::optional<std::string> {
    const Literal::List row =
        engine.FirstRow({bound::Where(rows.rows, condition),
                         {Named(rows, ingest::kFileColumn), Named(rows, ingest::kPlaceColumn)}});
    if (row.empty()) return std::nullopt;
    return files[row[0].integer()].Place(row[1].integer());
  };
  std::vector<bound::Expr> columns;
  for (const std::string& key : keys) {
    if (const std::optional<std::string> found =
            place(bound::IsNull(columns.emplace_back(Ref(Named(rows, key))))))
      throw Invalid("{}, column {}: it is a key of --merge-on, but has no value", *found, key);
  }
  const bound::Summary first = bound::SummaryOf("min", {number}, number->type);
  const bound::Summary last = bound::SummaryOf("max", {number}, number->type);
  const bound::Rel repeats =
      bound::Where(bound::Grouped(rows.rows, columns, {first, last}).rows,
                   bound::Compare(bound::Operator::kLess, {Ref(first.result), Ref(last.result)}));
  const Literal::List pair =
      engine.FirstRow({bound::Sorted(repeats, {{Ref(first.result)}}), {first.result, last.result}});
  if (pair.empty()) return rows;
  const auto place_of = [&](const Literal& row) {
    return *place(bound::Equal(number, bound::Long(row.integer())));
  };
  throw Invalid("{}, column {}: the key is the same as at {}", place_of(pair[1]), Join(keys, ", "),
                place_of(pair[0]))
      .WithHint("leave one row for each key, or add to --merge-on what tells them apart");
}

exec::RowChange::Counts MergeRows(exec::Statement& statement, const plan::Name& table,
                                  const bound::Query& rows, const std::vector<std::string>& keys,
                                  const std::vector<Field>& given) {
  const std::set<std::string> lacking = Lacking(statement.session.engine, rows);
  plan::MergeClause update{plan::MergeClause::When::kMatched};
  plan::MergeClause insert{plan::MergeClause::When::kNotMatched};
  std::vector<Expression> matches;
  for (const Field& column : given) {
    const plan::Name name{{kOld, column.name}};
    update.assignments.push_back(
        {name, Updated(column, {}, ingest::Address("", insert.assignments.size()), lacking)});
    insert.assignments.push_back({name, ColumnOf(kNew, {column.name})});
    if (std::ranges::count(keys, column.name) > 0)
      matches.push_back(
          plan::Operator("=", {ColumnOf(kOld, {column.name}), ColumnOf(kNew, {column.name})}));
  }
  const plan::Relation source =
      plan::Above({plan::KnownRows{std::make_shared<bound::Query>(rows)}}, plan::Renamed{kNew}, 0);
  OnlyWarnings output(statement.out);
  exec::Statement merge(statement.session, output, statement.kept);
  return exec::MergeInto(merge, {plan::Target{table, kOld},
                                 source,
                                 plan::Operator("and", std::move(matches)),
                                 {update, insert}});
}

}  // namespace bergy::load
