#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/cast_type.h"
#include "exec/translator/once.h"
#include "exec/translator/spark_functions.h"
#include "exec/translator/translator.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

struct Operator {
  std::string_view phrase;
  int precedence;
  std::string_view name;  // of a test of bergy_compare's, or else of the dialect's function
};

constexpr int kComparison = 1;

// '>' is always a token by itself, since two may also close two types.
constexpr auto kOperators = std::to_array<Operator>({
    {"> > >", 5, ">>>"},
    {"> >", 5, ">>"},
    {"<<", 5, "<<"},
    {"=", kComparison, "="},
    {"==", kComparison, "="},
    {"<=>", kComparison, "<=>"},
    {"<>", kComparison, "<>"},
    {"!=", kComparison, "<>"},
    {"<", kComparison, "<"},
    {"<=", kComparison, "<="},
    {">", kComparison, ">"},
    {">=", kComparison, ">="},
    {"|", 2, "|"},
    {"^", 3, "^"},
    {"&", 4, "&"},
    {"+", 6, "+"},
    {"-", 6, "-"},
    {"||", 6, "||"},
    {"*", 7, "*"},
    {"/", 7, "/"},
    {"%", 7, "%"},
    {"DIV", 7, "div"},
});

// Words that cannot start an expression. Taking one for a column would move the error elsewhere.
constexpr std::string_view kNotExpressions =
    "FROM|WHERE|GROUP BY|HAVING|ORDER BY|UNION|SELECT|AND|OR|THEN|WHEN|ELSE|AS|ON|JOIN";

constexpr std::string_view kTests = "IN|BETWEEN|LIKE|ILIKE|RLIKE|REGEXP";

// The engine makes a tree of a chain such as 1 + 2 + 3, and plans a deep one very slowly.
void RequireShortChain(int links, const TokenStream& in) {
  constexpr int kLongestChain = 500;
  if (links <= kLongestChain) return;
  throw Invalid("the expression has more than {} operators in a row", kLongestChain)
      .WithHint("group them in parentheses")
      .At(in.offset());
}

// An operand that is written out more than once multiplies the text each time that it is nested.
void RequireRepeatable(const Expression& operand) {
  constexpr size_t kLongestRepeated = 100'000;
  if (operand.sql.size() > kLongestRepeated)
    throw Invalid("the operand of CASE or IN is too large");
}

// `test` is one that bergy_compare knows, such as "=" or "between".
std::string Compare(std::string_view test, const std::vector<std::string>& operands) {
  return fmt::format("bergy_compare('{}', {})", test, Join(operands, ", "));
}

std::string AsFilter(const Expression& test) {
  return test.filter_sql.empty() ? AsCondition(test) : test.filter_sql;
}

Expression Not(const Expression& operand) {
  Expression opposite{"(NOT " + AsCondition(operand) + ')', "(NOT " + operand.name + ')'};
  if (operand.negated_sql.empty()) return opposite;
  opposite.sql = operand.negated_sql;
  opposite.filter_sql = operand.negated_filter_sql;
  opposite.negated_sql = operand.sql;
  opposite.negated_filter_sql = operand.filter_sql;
  return opposite;
}

std::string FieldOf(const std::string& value, const std::string& field) {
  return fmt::format("bergy_subscript({}, {})", value, out::String(field));
}

template <typename Member>
std::string JoinMember(const std::vector<Expression>& expressions, Member member,
                       std::string_view separator) {
  std::vector<std::string> parts(expressions.size());
  std::ranges::transform(expressions, parts.begin(), member);
  return Join(parts, separator);
}

// Where SQL's rules give NULL, Spark gives false, for IN and for NOT IN alike.
Expression InQuery(const Expression& subject, const std::string& query, const std::string& mark,
                   bool is_correlated_row) {
  RequireRepeatable(subject);
  const std::string values = subject.elements.empty() ? subject.sql : Join(subject.elements, ", ");
  Expression test{.name = fmt::format("({} IN (listquery()))", subject.name)};
  test.filter_sql = fmt::format("bergy_in_query((({0}) {1}IN ({2})), {0})", values, mark, query);
  test.negated_filter_sql = "(NOT " + test.filter_sql + ')';
  if (!subject.elements.empty()) {
    // The engine gives NULL if a row has any NULL, though its other values may tell it apart.
    std::vector<std::string> columns;
    std::vector<std::string> equalities;
    for (const std::string& element : subject.elements) {
      columns.push_back(fmt::format(R"("bergy {}")", columns.size()));
      equalities.push_back(Compare("=", {element, columns.back()}));
    }
    const auto exists = [&](const std::string& condition) {
      return fmt::format(R"((EXISTS (SELECT 1 FROM ({}) AS "bergy rows"({}) WHERE {})))", query,
                         Join(columns, ", "), condition);
    };
    const std::string equal = Join(equalities, " AND ");
    test.negated_filter_sql = "(NOT " + exists("coalesce(" + equal + ", true)") + ')';
    // The engine has no such IN.
    if (is_correlated_row) test.filter_sql = exists(equal);
  }
  test.sql = "coalesce(" + test.filter_sql + ", false)";
  test.negated_sql = "coalesce(" + test.negated_filter_sql + ", false)";
  return test;
}

}  // namespace

std::string AsCondition(const Expression& expression) {
  return "bergy_condition(" + expression.sql + ')';
}

std::string ForEngine(const Expression& expression) {
  if (!expression.literal_type.starts_with("interval")) return expression.sql;
  return "bergy_relabel(" + expression.sql + ", NULL::INTERVAL)";
}

std::string JoinSql(const std::vector<Expression>& expressions) {
  return JoinMember(expressions, &Expression::sql, ", ");
}

std::string JoinNames(const std::vector<Expression>& expressions) {
  return JoinMember(expressions, &Expression::name, ", ");
}

Expression Translator::Expr() {
  const TokenStream::Nesting nesting(in_);
  return Logical(true);
}

std::string Translator::Condition() {
  const std::string mark = Mark(in_.offset());
  return mark + AsFilter(Expr());
}

std::vector<Expression> Translator::Expressions() {
  return in_.List([&] { return Expr(); });
}

Expression Translator::Logical(bool is_or) {
  std::vector<Expression> operands;
  do {
    operands.push_back(is_or ? Logical(false) : Negation());
  } while (in_.Accept(is_or ? "OR" : "AND"));
  if (operands.size() == 1) return std::move(operands[0]);
  const char* op = is_or ? " OR " : " AND ";
  Expression all{'(' + JoinMember(operands, AsCondition, op) + ')',
                 '(' + JoinMember(operands, &Expression::name, op) + ')'};
  if (std::ranges::count(operands, "", &Expression::filter_sql) < std::ssize(operands)) {
    all.filter_sql = '(' + JoinMember(operands, AsFilter, op) + ')';
    std::vector<Expression> opposites(operands.size());
    std::ranges::transform(operands, opposites.begin(), Not);
    const char* other = is_or ? " AND " : " OR ";
    all.negated_sql = '(' + JoinMember(opposites, AsCondition, other) + ')';
    all.negated_filter_sql = '(' + JoinMember(opposites, AsFilter, other) + ')';
  }
  for (Expression& operand : operands) {
    if (!is_or) std::ranges::move(operand.equalities, std::back_inserter(all.equalities));
  }
  return all;
}

Expression Translator::Negation() {
  if (!in_.AcceptAny("NOT|!")) return Predicate();
  const TokenStream::Nesting nesting(in_);
  return Not(Negation());
}

Expression Translator::Predicate() {
  Expression subject = Binary(0);
  if (in_.Accept("IS")) {
    const std::string negation = in_.Accept("NOT") ? "NOT " : "";
    const std::optional<std::string> word = in_.AcceptAny("NULL|UNKNOWN|TRUE|FALSE|DISTINCT FROM");
    if (!word) throw in_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
    const Expression other = word == "DISTINCT FROM" ? Binary(0) : Expression();
    const std::string test = " IS " + negation + *word + (other.sql.empty() ? "" : " ");
    const bool is_null = word == "NULL" || word == "UNKNOWN";
    const bool same = negation.empty() == other.sql.empty();
    const std::string sql = is_null ? fmt::format("({} IS {}NULL)", subject.sql, negation)
                                    : Compare(same ? "<=>" : "distinct",
                                              {subject.sql, other.sql.empty() ? *word : other.sql});
    return {sql, '(' + subject.name + test + other.name + ')'};
  }
  const bool negated = in_.AtAny(kTests, 1) && in_.Accept("NOT");
  if (!in_.AtAny(kTests)) return subject;
  return Test(subject, negated);
}

Expression Translator::Test(const Expression& subject, bool negated) {
  const auto finish = [&](const Expression& test) { return negated ? Not(test) : test; };
  const std::string mark = Mark(in_.offset());
  const std::string op = Upper(in_.Take().text);
  if (op == "IN") {
    const bool is_query = AtSubquery();
    in_.Expect("(");
    const std::vector<Expression> items =
        is_query ? std::vector<Expression>{{Query()}} : Expressions();
    in_.Expect(")");
    if (is_query) {
      const bool is_correlated_row = !subject.elements.empty() && !ColumnsOf(items[0].sql);
      return finish(InQuery(subject, items[0].sql, mark, is_correlated_row));
    }
    return finish({mark + Compare("in", {subject.sql, JoinSql(items)}),
                   fmt::format("({} IN ({}))", subject.name, JoinNames(items))});
  }
  if (op == "BETWEEN") {
    const Expression low = Binary(0);
    in_.Expect("AND");
    const Expression high = Binary(0);
    return finish({mark + Compare("between", {subject.sql, low.sql, high.sql}),
                   fmt::format("between({}, {}, {})", subject.name, low.name, high.name)});
  }
  if (const auto quantifier = in_.AcceptAny("ANY (|SOME (|ALL (")) {
    // NOT belongs to each pattern.
    const Once text(subject.sql);
    const std::vector<Expression> tests =
        in_.List([&] { return finish(Like({text.sql(), subject.name}, op)); });
    in_.Expect(")");
    const char* joint = quantifier == "ALL (" ? " AND " : " OR ";
    return {text.Around('(' + JoinMember(tests, &Expression::sql, joint) + ')'), JoinNames(tests)};
  }
  return finish(Like(subject, op));
}

Expression Translator::Like(const Expression& subject, const std::string& op) {
  const std::string mark = Mark(in_.offset());
  const Expression pattern = Binary(0);
  const std::string name = fmt::format("{} {} {}", subject.name, op, pattern.name);
  const std::string escape =
      !op.starts_with('R') && in_.Accept("ESCAPE") ? ", " + out::String(in_.String()) : "";
  return {mark + DialectCall(Lower(op), subject.sql + ", " + pattern.sql + escape), name};
}

Expression Translator::Binary(int least_precedence) {
  const size_t first = in_.offset();
  Expression left = Unary();
  for (int links = 0;; ++links) {
    RequireShortChain(links, in_);
    const auto* op =
        std::ranges::find_if(kOperators, [&](const Operator& row) { return in_.At(row.phrase); });
    if (op == kOperators.end() || op->precedence < least_precedence) return left;
    const size_t start = in_.offset();
    in_.Expect(op->phrase);
    const std::string symbol(in_.TextFrom(start));
    const Expression right = Binary(op->precedence + 1);
    std::vector<Equality> equalities;
    if (symbol == "=" || symbol == "==" || symbol == "<=>") {
      if (!left.column.empty()) equalities.push_back({left.column, right.sql, symbol == "<=>"});
      if (!right.column.empty()) equalities.push_back({right.column, left.sql, symbol == "<=>"});
    }
    left = {op->precedence == kComparison
                ? Mark(start) + Compare(op->name, {left.sql, right.sql})
                : Mark(first) + DialectCall(op->name, left.sql + ", " + right.sql),
            fmt::format("({} {} {})", left.name, symbol, right.name)};
    left.equalities = std::move(equalities);
  }
}

Expression Translator::Unary() {
  const std::string mark = Mark(in_.offset());
  const std::optional<std::string> sign = in_.AcceptAny("-|+|~");
  if (!sign) return Postfix(Primary());
  // The least integers have no positive twin, so the sign is part of a number.
  if (sign == "-" && in_.Peek().kind == Token::Kind::kNumber) return Postfix(Number("-"));
  const TokenStream::Nesting nesting(in_);
  const Expression operand = Unary();
  return {mark + DialectCall(sign == "-"   ? "negative"
                             : sign == "+" ? "positive"
                                           : "~",
                             operand.sql),
          fmt::format("({} {})", *sign, operand.name)};
}

Expression Translator::Postfix(Expression value) {
  for (int links = 0;; ++links) {
    RequireShortChain(links, in_);
    const std::string mark = Mark(in_.offset());
    if (in_.Accept("::")) {
      value = CastTo(value, false);
      value.sql.insert(0, mark);
    } else if (in_.Accept("[")) {
      const Expression key = Expr();
      in_.Expect("]");
      value = {fmt::format("{}bergy_subscript({}, {})", mark, value.sql, key.sql),
               fmt::format("{}[{}]", value.name, key.name)};
    } else if (in_.Accept(".")) {
      const std::string field = in_.Identifier("a field's name");
      value = {mark + FieldOf(value.sql, field), value.name + '.' + field};
    } else if (in_.Accept(":")) {
      value = VariantPath(value);
      value.sql.insert(0, mark);
    } else {
      in_.Refuse("COLLATE");
      return value;
    }
  }
}

Expression Translator::Primary() {
  if (std::optional<Expression> literal = Literal()) return *std::move(literal);
  if (in_.At("(")) return Parenthesized();
  if (in_.AtAny("[|{")) return Collection();
  if (in_.At("CASE")) return Case();
  if (in_.AtAny(kNotExpressions) || (!in_.AtIdentifier() && !in_.At("*")))
    throw in_.Expected("an expression");
  if (std::optional<Expression> call = KeywordCall()) return *std::move(call);
  return Column();
}

Expression Translator::Parenthesized() {
  const bool is_query = AtSubquery();
  in_.Expect("(");
  std::vector<Expression> items =
      is_query ? std::vector<Expression>{{Query(), "scalarsubquery()"}} : Expressions();
  in_.Expect(")");
  if (is_query) return {'(' + items[0].sql + ')', items[0].name};
  if (items.size() == 1) return std::move(items[0]);
  // The engine cannot have a field's name twice.
  std::vector<Expression> fields = items;
  for (Expression& field : fields)
    field.needs_alias =
        field.needs_alias || std::ranges::count(items, field.name, &Expression::name) > 1;
  Expression row{TranslateCall({"struct", fields}, resolver_), "struct(" + JoinNames(items) + ')'};
  for (const Expression& item : items) row.elements.push_back(item.sql);
  return row;
}

// The engine's own [1, 2] and {'a': 1}, which the options of its file readers need.
Expression Translator::Collection() {
  const size_t start = in_.offset();
  const bool is_list = in_.Take().text == "[";
  std::vector<std::string> items;
  if (!in_.AtAny("]|}")) {
    items = in_.List([&] {
      if (is_list) return Expr().sql;
      const std::string key =
          out::Name(in_.AtIdentifier() ? in_.Identifier() : in_.String("a field's name"));
      in_.Expect(":");
      return key + ": " + Expr().sql;
    });
  }
  in_.Expect(is_list ? "]" : "}");
  return {(is_list ? "[" : "{") + Join(items, ", ") + (is_list ? "]" : "}"),
          std::string(in_.TextFrom(start))};
}

Expression Translator::Case() {
  const std::string mark = Mark(in_.offset());
  std::string name = "CASE";
  std::vector<Expression> parts;
  const auto add = [&](const std::string& keyword) -> Expression& {
    in_.Expect(keyword);
    name += ' ' + keyword + ' ' + parts.emplace_back(Expr()).name;
    return parts.back();
  };
  in_.Expect("CASE");
  const Expression subject = in_.At("WHEN") ? Expression() : Expr();
  RequireRepeatable(subject);
  if (!subject.sql.empty()) name += ' ' + subject.name;
  const Once value(subject.sql);
  do {
    Expression& test = add("WHEN");
    test.sql = subject.sql.empty() ? AsFilter(test) : Compare("=", {value.sql(), test.sql});
    add("THEN");
  } while (in_.At("WHEN"));
  if (in_.At("ELSE")) add("ELSE");
  in_.Expect("END");
  return {mark + value.Around(DialectCall("_case", JoinSql(parts))), name + " END"};
}

Expression Translator::CastTo(const Expression& value, bool try_cast) {
  const CastType type = ParseCastType(in_);
  const std::string name =
      fmt::format("{}CAST({} AS {})", try_cast ? "TRY_" : "", value.name, type.name);
  return {out::Cast(value.sql, type.sql, try_cast), value.needs_alias ? name : value.name};
}

// What follows the colon in v:a.b[0]['c'].
Expression Translator::VariantPath(const Expression& variant) {
  std::string path = "$";
  std::string last;
  for (bool is_first = true; is_first || in_.AtAny(".|["); is_first = false) {
    const bool has_brackets = in_.Accept("[");
    if (has_brackets && in_.Peek().kind == Token::Kind::kNumber) {
      path += fmt::format("[{}]", last = std::to_string(in_.Integer()));
    } else {
      if (!has_brackets && !is_first) in_.Expect(".");
      last = has_brackets ? in_.String("a key or an index") : in_.Identifier("a key");
      path += fmt::format("[{0}{1}{0}]", last.find('\'') == std::string::npos ? '\'' : '"', last);
    }
    if (has_brackets) in_.Expect("]");
  }
  return {DialectCall("variant_get", variant.sql + ", " + out::String(path)), last};
}

Expression Translator::Column() {
  Name name{{}, in_.offset()};
  if (!in_.At("*")) name = in_.DottedName();
  if (in_.At("(") && !name.parts.empty()) {
    // Iceberg's functions are the same in every catalog.
    const size_t count = name.parts.size();
    const bool is_system =
        count > 1 && count < 4 && EqualsIgnoreCase(name.parts[count - 2], "system");
    if (count == 1 || is_system)
      return Call((is_system ? "system." : "") + Lower(name.parts.back()), name.offset);
    throw NotFound("function {} does not exist, or is not supported", name.ToString())
        .At(name.offset);
  }
  const std::string first = name.parts.empty() ? "" : Lower(name.parts[0]);
  const auto within = [&](std::string sql) {
    for (const std::string& field : name.parts | std::views::drop(1)) sql = FieldOf(sql, field);
    return Expression{Mark(name.offset) + sql, name.parts.back(), false};
  };
  for (const auto& parameters : lambdas_ | std::views::reverse) {
    if (const auto found = parameters.find(first); found != parameters.end())
      return within(found->second);
  }
  ++seen_.columns;
  if (!name.parts.empty() &&
      preferred_aliases_.contains(name.parts.size() == 1 ? first
                                                         : first + '\0' + Lower(name.parts[1])))
    return within("alias." + out::Name(first));
  const bool is_star = in_.Accept(name.parts.empty() ? "*" : ". *");

  // The engine knows a table only by the last part of its name.
  std::vector<std::string>& parts = name.parts;
  for (ptrdiff_t length = std::ssize(parts) - (is_star ? 0 : 1); length > 1; --length) {
    if (!resolver_.IsTable({{parts.begin(), parts.begin() + length}})) continue;
    parts.erase(parts.begin(), parts.begin() + length - 1);
    namesakes_[Lower(parts[0])].qualified_at = name.offset;
    RequireDistinct(parts[0]);
    break;
  }
  Expression column{"", is_star ? "*" : parts.back(), false};
  if (!is_star) column.column = parts;
  if (!is_star && parts.size() == 1) seen_.names.emplace(first, name.offset);
  std::ranges::transform(parts, parts.begin(), out::Name);
  if (is_star) parts.emplace_back("*");
  column.sql = Mark(name.offset) + ' ' + Join(parts, ".");
  if (!is_star) return column;
  parts.back().clear();
  column.star = Star{Join(parts, ".")};
  if (in_.AtAny("EXCEPT (|EXCLUDE (") && !AtQuery(2)) {
    in_.Take();
    column.star->excluded = Names();
    column.sql += " EXCLUDE " + Listed(column.star->excluded);
  }
  return column;
}

}  // namespace bergy::sql
