#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "spark/parser/grammar.h"
#include "spark/parser/markers.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

using plan::Expression;
using plan::Operands;
using plan::Operator;

struct BinaryOperator {
  std::string_view phrase;
  int precedence;
  const char* name;
};

// '>' is always a token by itself, since two may also close two types.
constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"> > >", 5, ">>>"}, {"> >", 5, ">>"}, {"<<", 5, "<<"}, {"=", 1, "="},     {"==", 1, "="},
    {"<=>", 1, "<=>"},   {"<>", 1, "!="},  {"!=", 1, "!="}, {"! <", 1, ">="},  {"! >", 1, "<="},
    {"<", 1, "<"},       {"<=", 1, "<="},  {">", 1, ">"},   {">=", 1, ">="},   {"|", 2, "|"},
    {"^", 3, "^"},       {"&", 4, "&"},    {"+", 6, "+"},   {"-", 6, "-"},     {"||", 6, "||"},
    {"*", 7, "*"},       {"/", 7, "/"},    {"%", 7, "%"},   {"DIV", 7, "div"},
});

// Words that cannot start an expression. Taking one for a column would move the error elsewhere.
constexpr std::string_view kNotExpressions =
    "FROM|WHERE|GROUP BY|HAVING|ORDER BY|UNION|SELECT|AND|OR|THEN|WHEN|ELSE|AS|ON|JOIN";

constexpr std::string_view kTests = "IN|BETWEEN|LIKE|ILIKE|RLIKE|REGEXP";

Expression Not(Expression operand, bool negated = true) {
  const size_t offset = operand.offset;
  return negated ? Operator("not", Operands(std::move(operand)), offset) : std::move(operand);
}

Expression ParseSubquery(TokenStream& in, plan::Subquery::Kind kind) {
  const size_t start = in.offset();
  in.Expect("(");
  auto query = std::make_shared<const plan::Relation>(ParseQuery(in));
  in.Expect(")");
  return {plan::Subquery{kind, std::move(query), in.Spelled(in.TextFrom(start)).value_or("")},
          {},
          start};
}

Expression ParseParenthesized(TokenStream& in) {
  if (AtSubquery(in)) return ParseSubquery(in, plan::Subquery::Kind::kScalar);
  const size_t start = in.offset();
  std::vector<Expression> items = in.ParenthesizedList([&] { return ParseAliased(in); });
  if (items.size() == 1 && items[0].If<plan::Alias>() == nullptr) return std::move(items[0]);
  return Operator("struct", std::move(items), start);
}

// [1, 2] and {'a': 1}, as in the options of read_csv.
Expression ParseCollection(TokenStream& in) {
  const size_t start = in.offset();
  const bool is_array = in.Take().text == "[";
  std::vector<Expression> items;
  for (bool more = !in.AtAny("]|}"); more; more = in.Accept(",")) {
    if (!is_array) {
      items.push_back(
          plan::TextOf(in.AtIdentifier() ? in.Identifier() : in.String("a field's name")));
      in.Expect(":");
    }
    items.push_back(ParseExpression(in));
  }
  in.Expect(is_array ? "]" : "}");
  return plan::Function(is_array ? "array" : "named_struct", std::move(items), start);
}

Expression ParseCase(TokenStream& in) {
  const size_t start = in.offset();
  in.Expect("CASE");
  std::vector<Expression> parts;
  const bool has_subject = !in.At("WHEN");
  if (has_subject) parts.push_back(ParseExpression(in));
  do {
    for (const char* keyword : {"WHEN", "THEN"}) {
      in.Expect(keyword);
      parts.push_back(ParseExpression(in));
    }
  } while (in.At("WHEN"));
  if (in.Accept("ELSE")) parts.push_back(ParseExpression(in));
  in.Expect("END");
  return Operator(has_subject ? "case" : "when", std::move(parts), start);
}

// A column, a star or a call.
Expression ParseNamed(TokenStream& in) {
  Name name{{}, in.offset()};
  if (!in.At("*")) name = in.DottedName();
  if (in.At("(") && !name.parts.empty()) return ParseCall(in, name);
  if (!in.Accept(name.parts.empty() ? "*" : ". *"))
    return {plan::Column{std::move(name.parts)}, {}, name.offset};
  plan::Star star{std::move(name.parts)};
  if (in.AtAny("EXCEPT (|EXCLUDE (") && !AtQuery(in, 2) && !in.At("(", 2)) {
    in.Take();
    star.except = in.ParenthesizedList([&] { return in.DottedName("a column"); });
  }
  return {std::move(star), {}, name.offset};
}

// What follows the colon in v:a.b[0]['c'].
std::string ParseVariantPath(TokenStream& in) {
  std::string path = "$";
  for (bool is_first = true; is_first || in.AtAny(".|["); is_first = false) {
    if (!in.Accept("[")) {
      if (!is_first) in.Expect(".");
      path += '.' + in.Identifier("a key");
      continue;
    }
    if (in.Peek().kind == Token::Kind::kNumber) {
      path += fmt::format("[{}]", in.Integer());
    } else {
      const std::string key = in.String("a key or an index");
      path += fmt::format("[{0}{1}{0}]", key.find('\'') == std::string::npos ? '\'' : '"', key);
    }
    in.Expect("]");
  }
  return path;
}

Expression ParsePostfix(TokenStream& in, Expression value) {
  for (size_t links = 0; !in.At(","); ++links) {
    in.RequireShortChain(links, "operators");
    const size_t start = in.offset();
    if (in.Accept("::")) {
      value = {plan::Cast{ParseType(in)}, Operands(std::move(value)), start};
    } else if (in.Accept("[")) {
      value = {plan::Subscript{}, Operands(std::move(value), ParseExpression(in)), start};
      in.Expect("]");
    } else if (in.Accept(".")) {
      value = {plan::Subscript{},
               Operands(std::move(value), plan::TextOf(in.Identifier("a field's name"))), start};
    } else if (in.Accept(":")) {
      value = Operator("variant_get",
                       Operands(std::move(value), plan::TextOf(ParseVariantPath(in))), start);
    } else {
      in.Refuse("COLLATE");
      break;
    }
  }
  return value;
}

Expression ParseUnary(TokenStream& in) {
  const size_t start = in.offset();
  const std::optional<std::string> sign = in.AcceptAny("-|+|~");
  if (!sign) return ParsePostfix(in, ParsePrimary(in));
  // The least integers have no positive twin, so the sign is part of a number.
  if (sign == "-" && in.Peek().kind == Token::Kind::kNumber)
    return ParsePostfix(in, ParseNumber(in, "-"));
  const TokenStream::Nesting nesting(in);
  return Operator(sign == "-"   ? "negative"
                  : sign == "+" ? "positive"
                                : "~",
                  Operands(ParseUnary(in)), start);
}

Expression ParseBinary(TokenStream& in, int least_precedence) {
  const size_t first = in.offset();
  Expression left = ParseUnary(in);
  for (size_t links = 0; !in.AtAny(",|)"); ++links) {
    in.RequireShortChain(links, "operators");
    const auto* op =
        std::ranges::find_if(kOperators, [&](const auto& row) { return in.At(row.phrase); });
    if (op == kOperators.end() || op->precedence < least_precedence) break;
    const size_t place = op->precedence == 1 ? in.offset() : first;
    in.Expect(op->phrase);
    left =
        Operator(op->name, Operands(std::move(left), ParseBinary(in, op->precedence + 1)), place);
  }
  return left;
}

Expression ParseIn(TokenStream& in, Expression subject, size_t start) {
  if (AtSubquery(in)) {
    Expression test = ParseSubquery(in, plan::Subquery::Kind::kIn);
    const auto* call = subject.If<plan::Call>();
    const bool is_row = call != nullptr && call->is_operator && call->name == "struct";
    test.children = is_row ? std::move(subject.children) : Operands(std::move(subject));
    test.offset = start;
    return test;
  }
  std::vector<Expression> operands = in.ParenthesizedList([&] { return ParseExpression(in); });
  operands.insert(operands.begin(), std::move(subject));
  return Operator("in", std::move(operands), start);
}

Expression ParseTest(TokenStream& in, Expression subject, bool negated) {
  const size_t start = in.offset();
  std::string name = Lower(in.Take().text);
  if (name == "in") return Not(ParseIn(in, std::move(subject), start), negated);
  std::vector<Expression> operands = Operands(std::move(subject));
  if (const auto quantifier =
          name == "between" ? std::nullopt : in.AcceptAny("ANY (|SOME (|ALL (")) {
    std::ranges::move(ParseExpressions(in), std::back_inserter(operands));
    in.Expect(")");
    // NOT belongs to each pattern.
    const bool needs_all = (quantifier == "ALL (") != negated;
    return Not(Operator(name + (needs_all ? " all" : " any"), std::move(operands), start), negated);
  }
  operands.push_back(ParseValue(in));
  if (name == "between") {
    in.Expect("AND");
    operands.push_back(ParseValue(in));
  } else if (!name.starts_with('r') && in.Accept("ESCAPE")) {
    operands.push_back(plan::TextOf(in.String()));
  }
  return Not(Operator(name == "regexp" ? "rlike" : name, std::move(operands), start), negated);
}

Expression ParseIs(TokenStream& in, Expression subject) {
  const size_t start = in.offset();
  const bool negated = in.Accept("NOT");
  if (const auto word = in.AcceptAny("NULL|UNKNOWN")) {
    if (word == "UNKNOWN") subject = Operator("and", Operands(std::move(subject)), start);
    return Operator(negated ? "isnotnull" : "isnull", Operands(std::move(subject)), start);
  }
  if (in.AtAny("TRUE|FALSE"))
    return Not(Operator("<=>", Operands(std::move(subject), *ParseLiteral(in)), start), negated);
  if (!in.Accept("DISTINCT FROM")) throw in.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
  return Not(Operator("<=>", Operands(std::move(subject), ParseValue(in)), start), !negated);
}

Expression ParsePredicate(TokenStream& in) {
  if (const size_t start = in.offset(); in.AcceptAny("NOT|!")) {
    const TokenStream::Nesting nesting(in);
    return Operator("not", Operands(ParsePredicate(in)), start);
  }
  Expression subject = ParseValue(in);
  if (in.AtAny(",|)")) return subject;
  if (in.Accept("IS")) return ParseIs(in, std::move(subject));
  const bool negated = in.AtAny(kTests, 1) && in.Accept("NOT");
  return in.AtAny(kTests) ? ParseTest(in, std::move(subject), negated) : std::move(subject);
}

// A chain of any length makes one node.
Expression ParseLogical(TokenStream& in, bool is_or) {
  const size_t start = in.offset();
  const auto operand = [&] { return is_or ? ParseLogical(in, false) : ParsePredicate(in); };
  Expression first = operand();
  if (!in.At(is_or ? "OR" : "AND")) return first;
  std::vector<Expression> operands = Operands(std::move(first));
  while (in.Accept(is_or ? "OR" : "AND")) operands.push_back(operand());
  return Operator(is_or ? "or" : "and", std::move(operands), start);
}

}  // namespace

Expression ParseExpression(TokenStream& in) {
  const TokenStream::Nesting nesting(in);
  return ParseLogical(in, true);
}

std::vector<Expression> ParseExpressions(TokenStream& in) {
  return in.List([&] { return ParseExpression(in); });
}

Expression ParseValue(TokenStream& in) { return ParseBinary(in, 0); }

Expression ParsePrimary(TokenStream& in) {
  if (std::optional<Expression> literal = ParseLiteral(in)) return *std::move(literal);
  if (in.Peek().kind == Token::Kind::kArgument) return in.TakeArgument().value;
  if (in.At("?") || (in.At(":") && in.AtIdentifier(1))) {
    throw Invalid("this parameter marker has no value").As("UNBOUND_SQL_PARAMETER").At(in.offset());
  }
  if (in.At("(")) return ParseParenthesized(in);
  if (in.AtAny("[|{")) return ParseCollection(in);
  if (in.At("CASE")) return ParseCase(in);
  if ((in.AtAny(kNotExpressions) && !in.AtAny("AND (|OR (")) || (!in.AtIdentifier() && !in.At("*")))
    throw in.Expected("an expression");
  if (in.At("EXISTS (")) {
    const Name name{{in.Take().text}, in.offset()};
    return AtSubquery(in) ? ParseSubquery(in, plan::Subquery::Kind::kExists) : ParseCall(in, name);
  }
  if (std::optional<Expression> call = ParseKeywordCall(in)) return *std::move(call);
  return ParseNamed(in);
}

Expression ParseAliased(TokenStream& in) {
  const size_t start = in.offset();
  Expression value = ParseExpression(in);
  if (!in.Accept("AS") && !AtAlias(in) && !in.At("(")) return value;
  plan::Alias alias{in.At("(") ? ParseColumnNames(in) : std::vector{in.Identifier("an alias")}};
  return {std::move(alias), Operands(std::move(value)), start};
}

plan::SortKey ParseSortKey(TokenStream& in) {
  plan::SortKey key{ParseExpression(in), in.AcceptAny("ASC|DESC") == "DESC"};
  const std::optional<std::string> nulls = in.AcceptAny("NULLS FIRST|NULLS LAST");
  key.nulls_first = nulls ? nulls == "NULLS FIRST" : !key.descending;
  return key;
}

}  // namespace bergy::spark
