#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/spark_functions.h"
#include "exec/translator/translator.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

// Words that start the next clause, and so are not an alias unless AS comes before them.
constexpr std::string_view kClauseWords =
    "FROM|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|SORT BY|CLUSTER BY|DISTRIBUTE BY|LIMIT|OFFSET|"
    "UNION|EXCEPT|MINUS|INTERSECT|JOIN|INNER|CROSS|LEFT|RIGHT|FULL|NATURAL|SEMI|ANTI|LATERAL|ON|"
    "USING|PIVOT|UNPIVOT|TABLESAMPLE|SELECT|WHEN|SET|FOR|VERSION AS|TIMESTAMP AS|AND|OR|NOT|IS|IN|"
    "THEN|ELSE|WITH";

// The items of a select list that give a row, and a column for each field, for each of `rows`.
std::string Unnested(const std::string& rows) { return "unnest(" + rows + ", max_depth := 2)"; }

// The count in /*+ REPARTITION(count) */, among the comments between SELECT and its next word. As
// in Spark, a hint that is not understood is a comment.
std::optional<int64_t> RepartitionHint(std::string_view comments) {
  std::string hints = Upper(comments.substr(std::min(comments.find("/*+"), comments.size())));
  std::erase_if(hints, [](char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; });
  constexpr std::string_view kOpening = "REPARTITION(";
  const size_t start = hints.find(kOpening);
  if (start == std::string::npos) return std::nullopt;
  hints.erase(0, start + kOpening.size());
  const std::optional<int64_t> count = ParseInteger(hints.substr(0, hints.find(')')));
  return count > 0 ? count : std::nullopt;
}

// Each a.b, in lower case, from here to the end of the query, whose a is one of `names`.
std::set<std::pair<std::string, std::string>> FieldsNamed(const TokenStream& in,
                                                          const std::set<std::string>& names) {
  std::set<std::pair<std::string, std::string>> found;
  int depth = 0;
  for (size_t i = 0; !names.empty() && depth >= 0 && in.Peek(i).kind != Token::Kind::kEnd; ++i) {
    depth += in.At("(", i) ? 1 : in.At(")", i) ? -1 : 0;
    if (in.At(".", i + 1) && names.contains(Lower(in.Peek(i).text)))
      found.emplace(Lower(in.Peek(i).text), Lower(in.Peek(i + 2).text));
  }
  return found;
}

}  // namespace

std::string Listed(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), out::Name);
  return '(' + Join(names, ", ") + ')';
}

bool Translator::AtQuery(size_t ahead) const {
  return in_.AtAny("SELECT|WITH|VALUES|TABLE|FROM", ahead);
}

// Whether the parenthesis that comes next holds a query, such as ((SELECT 1) UNION ...), and not
// something that only starts with one, such as ((SELECT 1) + 2).
bool Translator::AtSubquery() const {
  size_t depth = 0;
  while (in_.At("(", depth)) ++depth;
  if (depth == 0 || !AtQuery(depth) || in_.AtAny(")|,|.|=", depth + 1)) return false;
  for (size_t ahead = depth, open = depth; depth > 1; ++ahead) {
    if (in_.Peek(ahead).kind == Token::Kind::kEnd) return true;
    if (in_.At("(", ahead)) ++open;
    if (in_.At(")", ahead) && --open < depth) {
      if (!in_.AtAny(")|UNION|EXCEPT|MINUS|INTERSECT|ORDER|LIMIT", ahead + 1)) return false;
      --depth;
    }
  }
  return true;
}

std::string Translator::Query() {
  const TokenStream::Nesting nesting(in_);
  const size_t outer_tables = common_tables_.size();
  const std::set<std::string> outer_aliases = std::exchange(preferred_aliases_, {});
  const std::string with = With();
  std::string sql = Under(with, QueryBody());
  preferred_aliases_ = outer_aliases;
  common_tables_.resize(outer_tables);
  return sql;
}

std::string Translator::With() {
  if (!in_.Accept("WITH")) return "";
  const bool recursive = in_.Accept("RECURSIVE");
  const std::vector<std::string> tables = in_.List([&] {
    const std::string name = in_.Identifier();
    std::string sql = out::Name(name);
    if (in_.At("(") && !AtSubquery()) sql += NameList();
    in_.Accept("AS");
    if (recursive) common_tables_.push_back({Lower(name)});
    in_.Expect("(");
    sql += " AS (" + Query() + ')';
    in_.Expect(")");
    if (recursive) common_tables_.pop_back();
    common_tables_.push_back({Lower(name), sql, recursive});
    return sql;
  });
  return fmt::format("WITH {}{} ", recursive ? "RECURSIVE " : "", Join(tables, ", "));
}

std::string Translator::QueryBody() {
  std::vector<std::string> terms = {QueryTerm()};
  std::vector<std::string> operators = {""};
  while (const auto op = in_.AcceptAny("UNION|EXCEPT|MINUS|INTERSECT")) {
    operators.push_back(' ' + (op == "MINUS" ? "EXCEPT" : *op) +
                        (in_.AcceptAny("ALL|DISTINCT") == "ALL" ? " ALL " : " "));
    terms.push_back(QueryTerm());
  }
  const Seen select = std::exchange(last_select_, {});
  const bool is_one = terms.size() == 1;
  std::string sql = is_one ? terms[0] : Combined(std::move(terms), operators);
  const Seen outer = std::exchange(seen_, {});
  // One process is one partition: there is nothing to distribute, and its order is the whole order.
  if (in_.Accept("DISTRIBUTE BY")) Expressions();
  if (in_.AcceptAny("ORDER BY|SORT BY|CLUSTER BY")) {
    std::set<std::string> aliases = is_one ? select.aliases : std::set<std::string>();
    // In s.q, an alias s comes first only if it has that field.
    for (const auto& [alias, field] : FieldsNamed(in_, aliases)) {
      if (ColumnsOf(fmt::format("SELECT bergy_subscript({}, {}) FROM ({})", out::Name(alias),
                                out::String(field), sql))) {
        aliases.insert(alias + '\0' + field);
      }
    }
    const std::string keys = OrderItems(aliases);
    // There the engine knows the result's columns only from outside.
    if (is_one ? select.has_unaliased_generator : keys.find('(') != std::string::npos)
      sql = "SELECT * FROM (" + sql + ')';
    sql += " ORDER BY " + keys;
  }
  seen_ = outer;
  if (in_.Accept("LIMIT") && !in_.Accept("ALL")) sql += " LIMIT " + Expr().sql;
  if (in_.Accept("OFFSET")) sql += " OFFSET " + Expr().sql;
  return sql;
}

std::string Translator::QueryTerm() {
  if (in_.Accept("(")) {
    std::string sql = Query();
    in_.Expect(")");
    // The engine allows only one WITH, ORDER BY and LIMIT on a query, whatever the parentheses.
    return "(SELECT * FROM (" + sql + "))";
  }
  if (in_.At("VALUES")) return "SELECT * FROM " + Values("values");
  if (in_.Accept("TABLE")) return "SELECT * FROM " + Table();
  return Select(in_.Accept("FROM") ? std::optional(From()) : std::nullopt);
}

std::string Translator::Select(std::optional<Tables> from) {
  const size_t start = in_.offset();
  std::string sql = "SELECT ";
  std::vector<Expression> items = {{.sql = "*", .star = Star()}};
  Seen outer = std::exchange(seen_, {});
  std::string constant_keys;
  std::optional<int64_t> shares;
  if (!from || in_.At("SELECT")) {
    shares = RepartitionHint(in_.Rest().substr(0, in_.Peek(1).offset - in_.offset()));
    if (!in_.Accept("SELECT")) throw in_.Expected("a query");
    if (in_.AcceptAny("DISTINCT|ALL") == "DISTINCT") sql += "DISTINCT ";
    items = SelectList(constant_keys);
  }
  if (!from && in_.Accept("FROM")) from = From();
  for (Expression& item : items) {
    if (from) item.sql = Placed(start, [&] { return KeysFirst(item, *from); });
  }
  sql += JoinSql(items) + (from ? " FROM " + from->sql : "");
  if (in_.Accept("WHERE")) sql += " WHERE " + Where(from);
  bool has_sets = false;
  if (in_.Accept("GROUP")) sql += " GROUP BY " + GroupBy(constant_keys, has_sets);
  // Spark gives no grand total of no rows.
  if (has_sets) sql += " HAVING count(*) > 0";
  if (in_.Accept("HAVING")) sql += (has_sets ? " AND " : " HAVING ") + Condition();
  if (in_.Accept("WINDOW")) {
    sql += " WINDOW " + Join(in_.List([&] {
             const std::string name = out::Name(in_.Identifier());
             in_.Expect("AS");
             return name + " AS " + Window();
           }),
                             ", ");
  }
  if (in_.Accept("QUALIFY")) sql += " QUALIFY " + Condition();
  // The engine would take a table's name for all of its row.
  if (from) RequireColumns(*from, from->aliases, seen_.names, "a table");
  last_select_ = std::exchange(seen_, std::move(outer));
  if (shares) resolver_.Repartition(*shares);
  return sql;
}

// If the items are just aggregates and constants, `constant_keys` lists the places of the latter.
std::vector<Expression> Translator::SelectList(std::string& constant_keys) {
  const size_t start = in_.offset();
  std::vector<std::string> constants;
  bool has_other = false;
  int place = 0;
  std::vector<Expression> items = in_.List([&] {
    const int columns = seen_.columns;
    const int aggregates = seen_.aggregates;
    Expression item = SelectItem();
    ++place;
    if (seen_.aggregates > aggregates) return item;
    has_other = has_other || seen_.columns > columns;
    constants.push_back(std::to_string(place));
    return item;
  });
  if (seen_.has_generator && seen_.has_window) {
    throw Unsupported("a generator and a window in one select list are not supported")
        .WithHint("use LATERAL VIEW")
        .At(start);
  }
  if (!has_other && !seen_.has_window) constant_keys = Join(constants, ", ");
  return items;
}

// The engine would take an alias from the select list before a column of an outer query.
std::string Translator::Where(const std::optional<Tables>& from) {
  std::map<std::string, size_t> earlier = std::exchange(seen_.names, {});
  std::string sql = Condition();
  RequireColumns(from.value_or(Tables{"(SELECT 1)"}), seen_.aliases, seen_.names,
                 "an item of the select list");
  seen_.names.merge(earlier);
  return sql;
}

bool Translator::AtAlias() const { return in_.AtIdentifier() && !in_.AtAny(kClauseWords); }

Expression Translator::SelectItem() {
  const size_t start = in_.offset();
  Expression item = Expr();
  const bool has_alias = in_.Accept("AS") || AtAlias();
  if (!item.rows.empty()) {
    if (std::exchange(seen_.has_generator, true)) {
      throw Unsupported("a second generator in one select list is not supported")
          .WithHint("use LATERAL VIEW")
          .At(start);
    }
    // Only an alias of the engine's own is seen by ORDER BY.
    seen_.has_unaliased_generator = !has_alias || in_.At("(");
    if (!has_alias && !in_.At("(")) return {Unnested(item.rows)};
    if (in_.At("(")) return {Unnested(Renamed(item.rows, Names()))};
    item.sql = "(unnest(" + Renamed(item.rows, {"value"}) + ")).value";
  }
  if (has_alias) {
    const std::string alias = in_.Identifier("an alias");
    seen_.aliases.insert(Lower(alias));
    return {item.sql + " AS " + out::Name(alias)};
  }
  if (!item.needs_alias) return item;
  std::string name = item.name.empty() ? "''" : item.name;
  std::erase(name, '\0');
  return {item.sql + " AS " + out::Name(name)};
}

std::string Translator::GroupBy(const std::string& constant_keys, bool& has_sets) {
  in_.Expect("BY");
  // The engine would leave constants out, and so have no keys at all.
  if (in_.Accept("ALL")) return constant_keys.empty() ? "ALL" : constant_keys;
  const std::string items = Join(in_.List([&] { return GroupingItem(has_sets); }), ", ");
  if (in_.At("GROUPING SETS")) return GroupingItem(has_sets);
  const std::optional<std::string> words = in_.AcceptAny("WITH ROLLUP|WITH CUBE");
  has_sets = has_sets || words;
  return words ? Split(*words, ' ').back() + " (" + items + ')' : items;
}

std::string Translator::GroupingItem(bool& has_sets) {
  const TokenStream::Nesting nesting(in_);
  const auto opening = in_.AcceptAny("ROLLUP (|CUBE (|GROUPING SETS (");
  if (!opening) return Expr().sql;
  has_sets = true;
  const std::vector<std::string> sets = in_.List([&]() -> std::string {
    if (in_.Accept("( )")) return "()";
    if (!in_.At("(")) return GroupingItem(has_sets);
    return '(' + JoinSql(in_.ParenthesizedList([&] { return Expr(); })) + ')';
  });
  in_.Expect(")");
  return *opening + Join(sets, ", ") + ')';
}

std::string Translator::Values(const std::string& default_alias) {
  in_.Expect("VALUES");
  size_t width = 0;
  std::vector<std::vector<Expression>> rows = in_.List([&] {
    const size_t start = in_.offset();
    std::vector<Expression> row =
        in_.At("(") ? in_.ParenthesizedList([&] { return Expr(); }) : std::vector{Expr()};
    if (width != 0 && row.size() != width) {
      throw Invalid("this row has {}, but the first has {}", Count(std::ssize(row), "value"), width)
          .At(start);
    }
    width = row.size();
    return row;
  });
  CoerceRows(rows);
  std::vector<std::string> texts(rows.size());
  std::ranges::transform(rows, texts.begin(), JoinSql);
  std::vector<std::string> columns(width);
  for (size_t i = 0; i < width; ++i) columns[i] = fmt::format("col{}", i + 1);
  return "(VALUES (" + Join(texts, "), (") + "))" +
         Alias(default_alias, '(' + Join(columns, ", ") + ')');
}

// In a key that is more than a name, the engine would take a column before one of `aliases`.
std::string Translator::OrderItems(const std::set<std::string>& aliases) {
  const std::set<std::string> outer_aliases = preferred_aliases_;
  const std::vector<std::string> keys = in_.List([&] {
    const bool is_name =
        in_.Peek(1).kind == Token::Kind::kEnd || in_.AtAny(",|)|ASC|DESC|NULLS|LIMIT|OFFSET", 1);
    preferred_aliases_ = is_name ? std::set<std::string>() : aliases;
    std::string sql = in_.Accept("ALL") ? "ALL" : Expr().sql;
    for (const char* words : {"ASC|DESC", "NULLS FIRST|NULLS LAST"}) {
      if (const auto word = in_.AcceptAny(words)) sql += ' ' + *word;
    }
    return sql;
  });
  preferred_aliases_ = outer_aliases;
  return Join(keys, ", ");
}

std::string Translator::LateralView() {
  in_.Expect("LATERAL VIEW");
  const bool outer = in_.Accept("OUTER");
  const size_t start = in_.offset();
  std::string rows = Primary().rows;
  if (rows.empty()) throw Invalid("LATERAL VIEW takes a generator, such as explode").At(start);
  const std::string table =
      in_.At("AS") ? fmt::format("lateral {}", ++anonymous_count_) : in_.Identifier();
  if (in_.Accept("AS") || AtAlias())
    rows = Renamed(rows, in_.List([&] { return in_.Identifier("a column"); }));
  return fmt::format(" INNER JOIN LATERAL (SELECT {}) AS {} ON true",
                     Unnested(outer ? DialectCall("_outer", rows) : rows), out::Name(table));
}

Translator::Tables Translator::Relation() {
  if (in_.At("LATERAL VIEW")) throw in_.Expected("a table");
  const std::string lateral = in_.Accept("LATERAL") ? "LATERAL " : "";
  const std::string anonymous = fmt::format("subquery {}", ++anonymous_count_);
  if (in_.At("VALUES")) return {Values(anonymous)};
  const size_t start = in_.offset();
  if (in_.Peek().kind == Token::Kind::kString) return {FileTable()};
  if (in_.AtIdentifier() && in_.At("(", 1)) {
    const std::string name = Lower(in_.Peek().text);
    if (!IsGenerator(name)) return {TableFunction()};
    const std::string rows = Primary().rows;
    return {"LATERAL (SELECT " + Unnested(rows) + ')' + Alias(name)};
  }
  if (!in_.At("(")) return {Table()};
  const bool is_query = AtSubquery();
  in_.Take();
  Tables inner = is_query ? Tables{Query()} : Joined(false);
  in_.Expect(")");
  if (is_query) return {lateral + '(' + inner.sql + ')' + Alias(anonymous)};
  if (in_.At("AS") || AtAlias()) {
    const std::string all =
        Placed(start, [&] { return KeysFirst({.sql = "*", .star = Star()}, inner); });
    return {"(SELECT " + all + " FROM " + inner.sql + ')' + Alias("")};
  }
  if (inner.sql.find(" JOIN ") != std::string::npos) inner.sql = '(' + inner.sql + ')';
  return inner;
}

std::string Translator::Table() {
  if (in_.AtAny(kClauseWords) && !in_.At(".", 1)) throw in_.Expected("a table");
  const Name name = in_.DottedName("a table");
  TimeTravel travel;
  if (in_.AcceptAny(
          "FOR SYSTEM_VERSION AS OF|FOR VERSION AS OF|SYSTEM_VERSION AS OF|VERSION AS OF")) {
    travel.version =
        in_.Peek().kind == Token::Kind::kString
            ? in_.String()
            : std::to_string(in_.Integer("a snapshot id, or a branch or tag in quotes"));
  } else if (in_.AcceptAny(
                 "FOR SYSTEM_TIME AS OF|FOR TIMESTAMP AS OF|SYSTEM_TIME AS OF|TIMESTAMP AS OF")) {
    travel.timestamp = Binary(0).sql;
  }
  if (in_.At("WITH (") && in_.Accept("WITH")) travel.options = in_.PropertyList();
  const bool is_common =
      name.parts.size() == 1 &&
      std::ranges::count(common_tables_, Lower(name.parts[0]), &CommonTable::name) > 0;
  if (is_common && travel.any()) {
    throw Invalid("{} is not a table, so it has no earlier versions", name.ToString())
        .At(name.offset);
  }
  const std::string source =
      is_common ? out::Name(name.parts[0])
                : Placed(name.offset, [&] { return resolver_.Source(name, travel); });
  if (!in_.At("AS") && !AtAlias()) {
    namesakes_[Lower(name.parts.back())].tables.insert(name.ToString());
    RequireDistinct(name.parts.back());
  }
  return Mark(name.offset) + source + Alias(name.parts.back());
}

void Translator::RequireDistinct(const std::string& table) const {
  const auto& [tables, qualified_at] = namesakes_.at(Lower(table));
  if (tables.size() < 2 || !qualified_at) return;
  throw Unsupported("telling {} from {} by their namespaces is not supported", *tables.begin(),
                    *tables.rbegin())
      .WithHint("give each table an alias")
      .At(*qualified_at);
}

std::pair<std::string, std::string> Translator::AliasedRelation() {
  std::string sql = Relation().sql;
  return {std::move(sql), last_alias_.empty() ? "source" : last_alias_};
}

std::optional<std::string> Translator::OptionalAlias() {
  if (!in_.Accept("AS") && !AtAlias()) return std::nullopt;
  return in_.Identifier("an alias");
}

std::string Translator::Alias(const std::string& fallback, const std::string& fallback_columns) {
  const std::optional<std::string> given = OptionalAlias();
  last_alias_ = given.value_or(fallback);
  if (last_alias_.empty()) return "";
  return " AS " + out::Name(last_alias_) + (given && in_.At("(") ? NameList() : fallback_columns);
}

std::vector<std::string> Translator::Names() {
  return in_.ParenthesizedList([&] { return in_.Identifier("a column"); });
}

std::string Translator::NameList() { return Listed(Names()); }

std::string Translator::Mark(size_t offset) const { return marks_ ? out::Mark(offset) : ""; }

}  // namespace bergy::sql
