#include "frontends/api/table_calls.h"

#include <algorithm>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "frontends/api/parameters.h"
#include "spark/parser/grammar.h"

namespace bergy::api {
namespace {

using exec::Statement;
using plan::Expression;

constexpr const char* kTarget = "target";
constexpr const char* kSource = "source";

size_t Beyond(const std::string& condition) { return condition.size() + 1; }

Expression ConditionOf(Statement& statement, const std::string& text,
                       const Parameters& parameters) {
  const spark::Arguments arguments = BindMarkers(text, parameters);
  const auto parse = [&](spark::TokenStream& in) {
    statement.ComputeNames(in);
    return spark::ParseExpression(in);
  };
  return spark::TokenStream::Whole(text, parse, &arguments);
}

Expression ColumnOf(const char* table, const std::string& name) {
  return {plan::Column{{table, name}}};
}

bool IsMark(const NewRows& rows, const std::string& column) {
  return std::ranges::any_of(rows.marks, [&](const auto& mark) { return mark.second == column; });
}

// The keys and the columns with gaps get the table's types, and the gaps get their defaults.
bound::Query Conformed(Statement& statement, const plan::Name& table, const NewRows& rows,
                       const std::vector<std::string>& keys) {
  const exec::WriteTarget target = statement.WritableTable(table);
  const spark::Resolved given = statement.analyzer.Resolve({plan::Read{{{rows.view}}}});
  const auto value_of = [&](const std::string& name) {
    return statement.analyzer.Value({plan::Column{{name}}}, {"the data", &given.scope});
  };
  for (const std::string& key : keys) value_of(key);
  bound::Query query = given.query();
  for (bound::Column& column : query.columns) {
    const auto mark = rows.marks.find(column.name);
    const auto is_this = [&](const std::string& key) { return EqualsIgnoreCase(key, column.name); };
    if (mark == rows.marks.end() && std::ranges::none_of(keys, is_this)) continue;
    Field field = *ResolvePath(target.metadata->schema(), {column.name})[0];
    field.required = false;
    bound::Expr value = bound::Store(bound::Ref(column), field, true);
    // A key that is left out matches nothing, so its default comes only once it is inserted.
    if (keys.empty()) value = bound::Case({value_of(mark->second), value, DefaultValue(field)});
    bound::Column stored = bound::Compute(query.rows, value);
    stored.name = column.name;
    column = std::move(stored);
  }
  return query;
}

plan::Relation RelationOf(bound::Query rows) {
  return {plan::KnownRows{std::make_shared<bound::Query>(std::move(rows))}};
}

plan::Insert InsertOf(Statement& statement, const plan::Name& table, const NewRows& rows) {
  bound::Query source = Conformed(statement, table, rows, {});
  std::erase_if(source.columns, [&](const auto& column) { return IsMark(rows, column.name); });
  return {.target = plan::Target{table}, .by_name = true, .source = RelationOf(std::move(source))};
}

plan::Merge MergeOf(Statement& statement, const plan::Name& table, const NewRows& rows,
                    const std::vector<std::string>& keys, bool updates, bool inserts) {
  const bound::Query source = Conformed(statement, table, rows, keys);
  const exec::WriteTarget target = statement.WritableTable(table);
  plan::MergeClause update{plan::MergeClause::When::kMatched};
  plan::MergeClause insert{plan::MergeClause::When::kNotMatched};
  for (const bound::Column& column : source.columns) {
    if (IsMark(rows, column.name)) continue;
    const plan::Name name{{kTarget, column.name}};
    const Expression given = ColumnOf(kSource, column.name);
    update.assignments.push_back({name, given});
    insert.assignments.push_back({name, given});
    const auto mark = rows.marks.find(column.name);
    if (mark == rows.marks.end()) continue;
    const auto given_or = [&](const Expression& other) {
      return plan::Operator("when", {ColumnOf(kSource, mark->second), given, other});
    };
    Field field = *ResolvePath(target.metadata->schema(), {column.name})[0];
    field.required = false;
    update.assignments.back().value = given_or(ColumnOf(kTarget, column.name));
    insert.assignments.back().value = given_or({plan::Known{DefaultValue(field)}});
  }
  std::vector<Expression> matches;
  matches.reserve(keys.size());
  for (const std::string& key : keys)
    matches.push_back(plan::Operator("=", {ColumnOf(kTarget, key), ColumnOf(kSource, key)}));
  plan::Merge merge{plan::Target{table, kTarget},
                    plan::Above(RelationOf(source), plan::Renamed{kSource}, 0),
                    plan::Operator("and", std::move(matches))};
  if (updates) merge.clauses.push_back(std::move(update));
  if (inserts) merge.clauses.push_back(std::move(insert));
  return merge;
}

}  // namespace

std::optional<std::string> SpelledCondition(const Selection& selection) {
  if (!selection.condition) return std::nullopt;
  const spark::Arguments arguments = BindMarkers(*selection.condition, selection.parameters);
  const spark::TokenStream in(*selection.condition, 0, &arguments);
  return in.Kept(in.Rest());
}

plan::Relation QueryOf(Statement& statement, std::vector<std::string> table,
                       const Selection& selection) {
  if (!selection.condition &&
      !std::visit([](const auto& all) { return all.empty(); }, selection.parameters))
    throw Invalid("there are parameters, but no condition");
  const size_t place = Beyond(selection.condition.value_or(""));
  plan::Read read{{std::move(table), place}, selection.version};
  if (selection.time) {
    read.timestamp = spark::TokenStream::Whole(selection.time->sql(), spark::ParseExpression);
    read.timestamp->offset = place;
  }
  plan::Relation rows{std::move(read), {}, place};
  if (selection.condition)
    rows = plan::Above(
        std::move(rows),
        plan::Filter{ConditionOf(statement, *selection.condition, selection.parameters)}, 0);
  plan::Select select;
  for (const std::string& column : selection.columns)
    select.items.push_back({plan::Column{{column}}, {}, place});
  if (select.items.empty()) select.items.push_back({plan::Star{}, {}, place});
  return plan::Above(std::move(rows), std::move(select), place);
}

Reply Scan(Client& client, const std::vector<std::string>& table, const Selection& selection) {
  return client.Run([&](Statement& statement) {
    exec::Dispatch(statement, {QueryOf(statement, table, selection)});
  });
}

Reply Insert(Client& client, const std::vector<std::string>& table, const NewRows& rows,
             exec::InsertMode mode) {
  return client.Run([&](Statement& statement) {
    plan::Insert insert = InsertOf(statement, {table}, rows);
    insert.overwrites = mode != exec::InsertMode::kAppend;
    const spark::Setting dynamic(statement.session.dynamic_overwrite,
                                 mode == exec::InsertMode::kOverwritePartitions);
    exec::Dispatch(statement, {std::move(insert)});
  });
}

Reply Replace(Client& client, const std::vector<std::string>& table, const NewRows& rows,
              const std::string& condition, const Parameters& parameters) {
  return client.Run([&](Statement& statement) {
    plan::Insert insert = InsertOf(statement, {table, Beyond(condition)}, rows);
    insert.replaced = ConditionOf(statement, condition, parameters);
    insert.source.offset = Beyond(condition);
    exec::Dispatch(statement, {std::move(insert)});
  });
}

Reply Merge(Client& client, const std::vector<std::string>& table, const NewRows& rows,
            const std::vector<std::string>& keys, bool updates, bool inserts) {
  if (keys.empty() || !(updates || inserts))
    throw Invalid("a merge needs at least one key, and must update or insert");
  return client.Run([&](Statement& statement) {
    exec::Dispatch(statement, {MergeOf(statement, {table}, rows, keys, updates, inserts)});
  });
}

Reply Delete(Client& client, const std::vector<std::string>& table, const std::string& condition,
             const Parameters& parameters) {
  return client.Run([&](Statement& statement) {
    exec::Dispatch(statement, {plan::Delete{plan::Target{{table, Beyond(condition)}},
                                            ConditionOf(statement, condition, parameters)}});
  });
}

}  // namespace bergy::api
