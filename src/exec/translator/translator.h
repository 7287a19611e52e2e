#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "spark/parser/token_stream.h"

namespace bergy::sql {

// column = value, or column <=> value.
struct Equality {
  std::vector<std::string> column;
  std::string value;  // in the engine's SQL
  bool null_safe = false;
};

// * or t.*
struct Star {
  std::string table;  // in the engine's SQL, with its dot
  std::vector<std::string> excluded;
};

// An expression in the engine's SQL.
struct Expression {
  std::string sql;
  std::string name;  // that Spark gives it as a column of a result
  bool needs_alias = true;
  std::optional<std::string> string_value;  // of a string literal
  std::string literal_type;                 // the same for any two literals of one type
  std::vector<std::string> column;          // its name, if it is just a column
  std::vector<Equality> equalities;         // that hold wherever it is true
  std::vector<std::string> elements;        // of a row such as (a, b)
  std::optional<Star> star;
  std::string filter_sql;          // if not empty, a faster form that gives NULL for some falses
  std::string negated_sql;         // if not empty, what it gives under NOT
  std::string negated_filter_sql;  // and the faster form of that
  std::string rows;                // of a generator, as an array of structs
};

// The literal_type of name => value, which only the engine's own functions take.
inline constexpr const char* kNamedArgument = "named";

// Its SQL, which fails to bind unless it is boolean.
std::string AsCondition(const Expression& expression);

// Its SQL for one of the engine's own functions, which know only one type of interval.
std::string ForEngine(const Expression& expression);

// VERSION AS OF, TIMESTAMP AS OF, or a range of snapshots.
struct TimeTravel {
  std::optional<std::string> version;    // a snapshot's id, or a branch or tag
  std::optional<std::string> timestamp;  // an expression in the engine's SQL
  Properties options;                    // from WITH (...)

  bool any() const { return version || timestamp || !options.empty(); }
};

struct TypedColumn {
  std::string name;
  std::string type;  // in the engine's SQL
};

struct FileCall;

// What the names in a query stand for.
class Resolver {
 public:
  virtual ~Resolver() = default;

  // The engine's SQL for reading a table, a metadata table or a view.
  virtual std::string Source(const Name& name, const TimeTravel& travel) = 0;

  virtual bool IsTable(const Name& name) = 0;

  // The engine's SQL for the one instant that is "now" throughout the statement.
  virtual std::string Now() const = 0;

  // Where names that are not fully given are looked up.
  virtual std::string CurrentCatalog() const = 0;
  virtual std::string CurrentNamespace() const = 0;

  // Nothing if the query cannot be bound by itself.
  virtual std::optional<std::vector<TypedColumn>> ColumnsOf(const std::string& query) = 0;

  // The engine's SQL for reading files.
  virtual std::string ReadFiles(const FileCall& call) = 0;

  // Called for a hint /*+ REPARTITION(count) */, after the rest of its SELECT.
  virtual void Repartition(int64_t /*count*/) {}
};

struct FunctionCall;

// Parses Spark's queries and expressions, and writes them out in the engine's SQL as it goes. Every
// name comes out quoted and every operation in parentheses, so the engine's own keywords and
// precedence play no part, and what this grammar lacks is an error and never something else.
class Translator {
 public:
  // With `marks`, the engine's errors point into the parser's text.
  Translator(TokenStream& parser, Resolver& resolver, bool marks = true)
      : in_(parser), resolver_(resolver), marks_(marks) {}

  bool AtQuery(size_t ahead = 0) const;
  std::string Query();

  // A WITH clause, if one comes next. Its names stay in scope for later calls.
  std::string With();

  // A query that follows such a clause.
  std::string QueryBody();

  // The two as one query.
  std::string Under(const std::string& with, const std::string& body) const;

  Expression Expr();

  // An expression that must be boolean.
  std::string Condition();

  // One item of a FROM clause, with no joins, and the alias that it has there.
  std::pair<std::string, std::string> AliasedRelation();

  std::optional<std::string> OptionalAlias();

 private:
  // All or part of a FROM clause.
  struct Tables {
    std::string sql;
    std::vector<std::string> keys;  // of its joins by name, the last join's first
    bool has_unlike_keys = false;   // those joins differ in their keys
    bool has_inner_keys = false;    // there are others, which do not come first or are not known
    std::set<std::string> aliases;  // in lower case
  };

  // What has come so far in one SELECT, but not in its subqueries.
  struct Seen {
    std::map<std::string, size_t> names;  // of columns, unqualified and in lower case, with a place
    int columns = 0;
    int aggregates = 0;
    bool has_window = false;
    bool has_generator = false;
    std::set<std::string> aliases;  // in lower case
    bool has_unaliased_generator = false;
  };

  // query.cc
  std::string QueryTerm();
  std::string Select(std::optional<Tables> from);
  std::vector<Expression> SelectList(std::string& constant_keys);
  Expression SelectItem();
  std::string Where(const std::optional<Tables>& from);
  std::string GroupBy(const std::string& constant_keys, bool& has_sets);
  std::string GroupingItem(bool& has_sets);
  std::string Values(const std::string& default_alias);
  std::string OrderItems(const std::set<std::string>& aliases = {});
  std::string LateralView();
  Tables Relation();
  std::string Table();
  std::string Alias(const std::string& fallback, const std::string& fallback_columns = "");
  std::vector<std::string> Names();
  std::string NameList();
  void RequireDistinct(const std::string& table) const;
  bool AtAlias() const;
  bool AtSubquery() const;

  // table_functions.cc
  std::string TableFunction();
  std::string FileTable();

  // joins.cc
  Tables From();
  Tables Joined(bool takes_commas);
  // With no `keys`, those are the names that both sides have.
  void JoinByName(Tables& left, const std::string& kind, const std::string& right,
                  std::vector<std::string> keys) const;
  std::string KeysFirst(const Expression& item, const Tables& tables) const;
  void RequireColumns(const Tables& tables, const std::set<std::string>& names,
                      const std::map<std::string, size_t>& used, std::string_view what) const;

  // coercion.cc
  std::optional<std::vector<TypedColumn>> ColumnsOf(const std::string& query) const;
  std::string Combined(std::vector<std::string> terms,
                       const std::vector<std::string>& operators) const;
  void CoerceRows(std::vector<std::vector<Expression>>& rows) const;
  static void RequireLikeKeys(const std::vector<TypedColumn>& lefts,
                              const std::vector<TypedColumn>& rights,
                              const std::vector<std::string>& keys);

  // expression.cc
  Expression Logical(bool is_or);
  Expression Negation();
  Expression Predicate();
  Expression Test(const Expression& subject, bool negated);
  Expression Like(const Expression& subject, const std::string& op);
  Expression Binary(int least_precedence);
  Expression Unary();
  Expression Postfix(Expression value);
  Expression Primary();
  Expression Parenthesized();
  Expression Collection();
  Expression Case();
  Expression CastTo(const Expression& value, bool try_cast);
  Expression VariantPath(const Expression& variant);
  Expression Column();
  std::vector<Expression> Expressions();

  // literals.cc
  std::optional<Expression> Literal();
  Expression Number(const std::string& sign);
  Expression Interval();

  // call.cc
  Expression Call(std::string name, size_t start);
  std::optional<Expression> KeywordCall();
  Expression Argument(std::string_view naming = "=>|:=");
  Expression Lambda(const FunctionCall& call);
  bool AtLambda() const;
  void CallSuffix(FunctionCall& call);
  std::string Window();
  std::string FrameBound();

  std::string Mark(size_t offset) const;

  TokenStream& in_;
  Resolver& resolver_;
  bool marks_;
  struct CommonTable {
    std::string name;        // in lower case
    std::string definition;  // empty until all of it is read
    bool is_recursive = false;
  };
  std::vector<CommonTable> common_tables_;  // in scope

  // For each lambda around this place, what its parameters stand for, by name in lower case.
  std::vector<std::map<std::string, std::string>> lambdas_;

  Seen seen_;
  Seen last_select_;
  std::set<std::string> preferred_aliases_;  // in lower case; they come before columns here
  int anonymous_count_ = 0;
  std::string last_alias_;

  // The engine knows a table only by the last part of its name. By that part, in lower case:
  struct Namesakes {
    std::set<std::string> tables;        // that have no alias
    std::optional<size_t> qualified_at;  // a column that has more of the name before it
  };
  std::map<std::string, Namesakes> namesakes_;
};

// The names, quoted, in parentheses.
std::string Listed(std::vector<std::string> names);

std::string JoinSql(const std::vector<Expression>& expressions);
std::string JoinNames(const std::vector<Expression>& expressions);

}  // namespace bergy::sql
