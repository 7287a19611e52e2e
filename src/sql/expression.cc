#include <algorithm>
#include <array>

#include "engine/sql_text.h"
#include "format/sql_spelling.h"
#include "sql/definitions.h"
#include "sql/translator.h"
#include "util/text.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

struct Operator {
  std::string_view phrase;
  int precedence;
  std::string_view sql;  // {0} and {1} are the operands, and {2} is a mark
  bool divides = false;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"> >", 5, "({0} {2}>> {1})"},  // two tokens, since they may also close two types
    {"=", 1, "{2}bergy_compare('=', {0}, {1})"},
    {"==", 1, "{2}bergy_compare('=', {0}, {1})"},
    {"<=>", 1, "{2}bergy_compare('<=>', {0}, {1})"},
    {"<>", 1, "{2}bergy_compare('<>', {0}, {1})"},
    {"!=", 1, "{2}bergy_compare('<>', {0}, {1})"},
    {"<", 1, "{2}bergy_compare('<', {0}, {1})"},
    {"<=", 1, "{2}bergy_compare('<=', {0}, {1})"},
    {">", 1, "{2}bergy_compare('>', {0}, {1})"},
    {">=", 1, "{2}bergy_compare('>=', {0}, {1})"},
    {"|", 2, "({0} {2}| {1})"},
    {"^", 3, "{2}xor({0}, {1})"},
    {"&", 4, "({0} {2}& {1})"},
    {"<<", 5, "({0} {2}<< {1})"},
    {"+", 6, "{2}bergy_add({0}, {1})"},
    {"-", 6, "{2}bergy_subtract({0}, {1})"},
    {"||", 6, "(bergy_text({0}) {2}|| bergy_text({1}))"},
    {"*", 7, "({0} {2}* {1})"},
    {"/", 7, "{2}bergy_divide({0}, {1})"},
    {"%", 7, "({0} {2}% {1})", true},
    {"DIV", 7, "bergy_cast({0} {2}// {1}, NULL::BIGINT, 'cast', '')", true},
});

// Words that cannot start an expression. Taking one for a column would move the error elsewhere.
constexpr std::string_view kNotExpressions =
    "FROM|WHERE|GROUP BY|HAVING|ORDER BY|UNION|SELECT|AND|OR|THEN|WHEN|ELSE|AS|ON|JOIN";

constexpr std::string_view kTests = "IN|BETWEEN|LIKE|ILIKE|RLIKE|REGEXP";

// The engine makes a tree of a chain such as 1 + 2 + 3, and plans a deep one very slowly.
void RequireShortChain(int links, const Parser& in) {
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

Expression Not(const Expression& operand) {
  return {"(NOT " + (operand.negatable_sql.empty() ? AsCondition(operand) : operand.negatable_sql) +
              ')',
          "(NOT " + operand.name + ')'};
}

template <typename Member>
std::string JoinMember(const std::vector<Expression>& expressions, Member member,
                       std::string_view separator) {
  std::vector<std::string> parts(expressions.size());
  std::ranges::transform(expressions, parts.begin(), member);
  return Join(parts, separator);
}

Expression InQuery(const Expression& subject, const std::string& query, const std::string& mark) {
  RequireRepeatable(subject);
  const std::string values = subject.elements.empty() ? subject.sql : Join(subject.elements, ", ");
  Expression test{
      fmt::format("bergy_in_query(({} {}IN ({})), {})", subject.sql, mark, query, values),
      fmt::format("({} IN (listquery()))", subject.name)};
  if (subject.elements.empty()) return test;

  // The engine gives NULL if a row has any NULL, though its other values may tell it apart.
  std::vector<std::string> columns;
  std::vector<std::string> equalities;
  for (const std::string& element : subject.elements) {
    columns.push_back(fmt::format(R"("bergy {}")", columns.size()));
    equalities.push_back(Compare("=", {element, columns.back()}));
  }
  const std::string exists =
      fmt::format(R"(EXISTS (SELECT 1 FROM ({}) AS "bergy rows"({}) WHERE ({}))", query,
                  Join(columns, ", "), Join(equalities, " AND "));
  test.negatable_sql =
      fmt::format("CASE WHEN {0}) THEN true WHEN {0} IS NULL) THEN NULL ELSE false END", exists);
  return test;
}

}  // namespace

std::string AsCondition(const Expression& expression) {
  return "bergy_condition(" + expression.sql + ')';
}

std::string JoinSql(const std::vector<Expression>& expressions) {
  return JoinMember(expressions, &Expression::sql, ", ");
}

std::string JoinNames(const std::vector<Expression>& expressions) {
  return JoinMember(expressions, &Expression::name, ", ");
}

Expression Translator::Expr() {
  const Parser::Nesting nesting(in_);
  return Logical(true);
}

std::string Translator::Condition() {
  const std::string mark = Mark(in_.offset());
  return mark + AsCondition(Expr());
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
  for (Expression& operand : operands) {
    if (!is_or) std::ranges::move(operand.equalities, std::back_inserter(all.equalities));
  }
  return all;
}

Expression Translator::Negation() {
  if (!in_.AcceptAny("NOT|!")) return Predicate();
  const Parser::Nesting nesting(in_);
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
    const std::string sql = other.sql.empty() ? '(' + subject.sql + test + ')'
                                              : Compare(negation.empty() ? "distinct" : "<=>",
                                                        {subject.sql, other.sql});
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
    if (is_query) return finish(InQuery(subject, items[0].sql, mark));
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
    const std::vector<Expression> tests = in_.List([&] { return finish(Like(subject, op)); });
    in_.Expect(")");
    return Expression{
        '(' + JoinMember(tests, &Expression::sql, quantifier == "ALL (" ? " AND " : " OR ") + ')',
        JoinNames(tests)};
  }
  return finish(Like(subject, op));
}

Expression Translator::Like(const Expression& subject, const std::string& op) {
  const std::string mark = Mark(in_.offset());
  const Expression pattern = Binary(0);
  const std::string name = fmt::format("{} {} {}", subject.name, op, pattern.name);
  if (!op.ends_with("LIKE") || op == "RLIKE") {
    return {fmt::format("{}regexp_matches({}, {})", mark, subject.sql, pattern.sql), name};
  }
  // The engine turns a pattern into a range, which prunes, only if it has no ESCAPE.
  const std::string escape = in_.Accept("ESCAPE") ? in_.String() : "\\";
  const bool plain =
      pattern.string_value && pattern.string_value->find(escape) == std::string::npos;
  return {fmt::format("({} {}{} {}{})", subject.sql, mark, op, pattern.sql,
                      plain ? "" : " ESCAPE " + out::String(escape)),
          name};
}

Expression Translator::Binary(int least_precedence) {
  Expression left = Unary();
  for (int links = 0;; ++links) {
    RequireShortChain(links, in_);
    const auto* op =
        std::ranges::find_if(kOperators, [&](const Operator& row) { return in_.At(row.phrase); });
    if (op == kOperators.end() || op->precedence < least_precedence) return left;
    const size_t start = in_.offset();
    in_.Expect(op->phrase);
    const std::string symbol(in_.TextFrom(start));
    Expression right = Binary(op->precedence + 1);
    if (op->divides && !right.is_nonzero) right.sql = "bergy_divisor(" + right.sql + ')';
    std::vector<Equality> equalities;
    if (symbol == "=" || symbol == "==" || symbol == "<=>") {
      if (!left.column.empty()) equalities.push_back({left.column, right.sql, symbol == "<=>"});
      if (!right.column.empty()) equalities.push_back({right.column, left.sql, symbol == "<=>"});
    }
    left = {fmt::format(fmt::runtime(op->sql), left.sql, right.sql, Mark(start) + ' '),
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
  const Parser::Nesting nesting(in_);
  const Expression operand = Unary();
  return {fmt::format("({} {} {})", mark, *sign, operand.sql),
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
      value = {fmt::format("{}struct_extract({}, {})", mark, value.sql, out::String(field)),
               value.name + '.' + field};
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
  return in_.AtIdentifier() && in_.At("(", 1) ? Call() : Column();
}

Expression Translator::Parenthesized() {
  const bool is_query = AtSubquery();
  in_.Expect("(");
  std::vector<Expression> items =
      is_query ? std::vector<Expression>{{Query(), "scalarsubquery()"}} : Expressions();
  in_.Expect(")");
  if (is_query) return {'(' + items[0].sql + ')', items[0].name};
  if (items.size() == 1) return std::move(items[0]);
  Expression row{'(' + JoinSql(items) + ')', "struct(" + JoinNames(items) + ')'};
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
  Expression result{Mark(in_.offset()) + "CASE", "CASE"};
  const auto add = [&](const std::string& keyword, const Expression& part) {
    result.sql += keyword + part.sql;
    result.name += keyword + part.name;
  };
  in_.Expect("CASE");
  const Expression subject = in_.At("WHEN") ? Expression() : Expr();
  RequireRepeatable(subject);
  if (!subject.sql.empty()) result.name += ' ' + subject.name;
  do {
    in_.Expect("WHEN");
    Expression test = Expr();
    test.sql = subject.sql.empty() ? AsCondition(test) : Compare("=", {subject.sql, test.sql});
    add(" WHEN ", test);
    in_.Expect("THEN");
    add(" THEN ", Expr());
  } while (in_.At("WHEN"));
  if (in_.Accept("ELSE")) add(" ELSE ", Expr());
  in_.Expect("END");
  return {result.sql + " END", result.name + " END"};
}

Expression Translator::CastTo(const Expression& value, bool try_cast) {
  // A table stores these as int, but a cast to them has their range.
  const char* narrow = in_.AtAny("TINYINT|BYTE")     ? "TINYINT"
                       : in_.AtAny("SMALLINT|SHORT") ? "SMALLINT"
                                                     : nullptr;
  const Type type = ParseType(in_);
  const std::string name = fmt::format("{}CAST({} AS {})", try_cast ? "TRY_" : "", value.name,
                                       narrow != nullptr ? narrow : SqlTypeDefinition(type));
  return {out::Cast(value.sql, narrow != nullptr ? narrow : out::TypeName(type), try_cast),
          value.needs_alias ? name : value.name};
}

Expression Translator::Column() {
  Name name{{}, in_.offset()};
  if (!in_.At("*")) name = in_.DottedName();
  if (in_.At("(")) {
    throw NotFound("function {} does not exist, or is not supported", name.ToString())
        .At(name.offset);
  }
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
  std::ranges::transform(parts, parts.begin(), out::Name);
  if (is_star) parts.emplace_back("*");
  column.sql = Mark(name.offset) + ' ' + Join(parts, ".");
  if (is_star && in_.AtAny("EXCEPT (|EXCLUDE (") && !AtQuery(2)) {
    in_.Take();
    column.sql += " EXCLUDE " + NameList();
  }
  return column;
}

}  // namespace bergy::sql
