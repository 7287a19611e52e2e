#include <algorithm>
#include <utility>

#include "base/text.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

using plan::Expression;
using plan::Operands;

// Takes a word that stands for the next comma, as in substring(s FROM 2 FOR 3).
bool AcceptSeparator(TokenStream& in, const std::string& function, size_t count) {
  if (function == "trim") return count == 1 && in.Accept("FROM");
  if (function == "overlay")
    return count <= 3 && in.Accept(count == 1 ? "PLACING" : count == 2 ? "FROM" : "FOR");
  return function.starts_with("substr") && count <= 2 && in.Accept(count == 1 ? "FROM" : "FOR");
}

bool AtLambda(const TokenStream& in) {
  if (!in.At("(")) return in.AtIdentifier() && in.At("->", 1);
  size_t ahead = 1;
  while (in.AtIdentifier(ahead) && in.At(",", ahead + 1)) ahead += 2;
  return in.AtIdentifier(ahead) && in.At(") ->", ahead + 1);
}

Expression ParseLambda(TokenStream& in) {
  const size_t start = in.offset();
  plan::Lambda lambda{in.At("(") ? ParseColumnNames(in) : std::vector{in.Identifier()}};
  in.Expect("->");
  return {std::move(lambda), Operands(ParseExpression(in)), start};
}

std::vector<plan::SortKey> ParseSortKeys(TokenStream& in) {
  return in.List([&] { return ParseSortKey(in); });
}

void ParseNullTreatment(TokenStream& in, plan::Clauses& clauses) {
  if (const auto words = in.AcceptAny("IGNORE NULLS|RESPECT NULLS"))
    clauses.ignores_nulls = words == "IGNORE NULLS";
}

void ParseSuffixes(TokenStream& in, plan::Clauses& clauses) {
  ParseNullTreatment(in, clauses);
  if (in.Accept("WITHIN GROUP")) {
    in.Expect("( ORDER BY");
    clauses.order = ParseSortKeys(in);
    in.Expect(")");
  }
  if (in.Accept("FILTER ( WHERE")) {
    clauses.filter = ParseExpression(in);
    in.Expect(")");
  }
  ParseNullTreatment(in, clauses);
  if (in.Accept("OVER")) clauses.window = ParseWindow(in);
}

plan::FrameBound ParseFrameBound(TokenStream& in) {
  using enum plan::FrameBound::Kind;
  if (in.Accept("CURRENT ROW")) return {kCurrentRow};
  if (in.Accept("UNBOUNDED PRECEDING")) return {kFirstRow};
  if (in.Accept("UNBOUNDED FOLLOWING")) return {kLastRow};
  Expression distance = ParseValue(in);
  const std::optional<std::string> side = in.AcceptAny("PRECEDING|FOLLOWING");
  if (!side) throw in.Expected("PRECEDING or FOLLOWING");
  return {side == "PRECEDING" ? kPreceding : kFollowing, std::move(distance)};
}

// One key, or several in parentheses.
template <typename Parse>
auto ParseTableKeys(TokenStream& in, const Parse& parse) {
  if (!in.Accept("(")) return std::vector{parse(in)};
  auto keys = in.List([&] { return parse(in); });
  in.Expect(")");
  return keys;
}

// TABLE(name) or TABLE(query), and how it is partitioned; or else an expression.
Expression ParseTableOrValue(TokenStream& in) {
  const size_t start = in.offset();
  if (!in.Accept("TABLE (")) return ParseExpression(in);
  plan::Subquery table{
      plan::Subquery::Kind::kTable,
      std::make_shared<plan::Relation>(AtQuery(in) ? ParseQuery(in) : ParseTable(in))};
  in.Expect(")");
  const bool has_keys = in.Accept("PARTITION BY") || in.Accept("DISTRIBUTE BY");
  if (has_keys || in.Accept("WITH SINGLE PARTITION")) {
    plan::Window partitioning;
    if (has_keys) partitioning.partitions = ParseTableKeys(in, ParseExpression);
    if (in.Accept("ORDER BY") || in.Accept("SORT BY"))
      partitioning.order = ParseTableKeys(in, ParseSortKey);
    table.partitioning = std::make_shared<plan::Window>(std::move(partitioning));
  }
  return {std::move(table), {}, start};
}

}  // namespace

// Iceberg's functions are the same in every catalog. Any other namespace keeps its letter case.
std::string FunctionName(std::vector<std::string> parts) {
  if (parts.size() == 3 && EqualsIgnoreCase(parts[1], "system")) parts.erase(parts.begin());
  if (EqualsIgnoreCase(parts[0], "system")) parts[0] = "system";
  parts.back() = Lower(parts.back());
  return Join(parts, ".");
}

Expression ParseCall(TokenStream& in, const Name& name) {
  plan::Call call{FunctionName(name.parts)};
  plan::Clauses clauses;
  std::vector<Expression> arguments;
  in.Expect("(");
  clauses.distinct = !in.AtAny(",|)", 1) && in.AcceptAny("DISTINCT|ALL") == "DISTINCT";
  for (bool more = !in.At(")"); more;
       more = in.Accept(",") || AcceptSeparator(in, call.name, arguments.size())) {
    arguments.push_back(call.name == "struct" ? ParseAliased(in)
                        : AtLambda(in)        ? ParseLambda(in)
                                              : ParseArgument(in));
  }
  if (in.Accept("ORDER BY")) clauses.order = ParseSortKeys(in);
  ParseNullTreatment(in, clauses);
  in.Expect(")");
  ParseSuffixes(in, clauses);
  if (clauses.distinct || clauses.ignores_nulls || !clauses.order.empty() || clauses.filter ||
      clauses.window)
    call.clauses = std::make_shared<const plan::Clauses>(std::move(clauses));
  return {std::move(call), std::move(arguments), name.offset};
}

// Calls whose arguments are not a plain list.
std::optional<Expression> ParseKeywordCall(TokenStream& in) {
  if (!in.At("(", 1)) return std::nullopt;
  Expression call{{}, {}, in.offset()};
  std::vector<Expression>& arguments = call.children;
  if (const auto cast = in.AcceptAny("CAST (|TRY_CAST (")) {
    arguments.push_back(ParseExpression(in));
    in.Expect("AS");
    call.node = plan::Cast{ParseType(in), cast == "TRY_CAST ("};
  } else if (in.At("FROM", 3) && in.Accept("EXTRACT (")) {
    call.node = plan::Call{"extract", nullptr, true};
    arguments.push_back(
        plan::TextOf(in.AtIdentifier() ? in.Identifier() : in.String("a field, such as YEAR")));
    in.Expect("FROM");
    arguments.push_back(ParseExpression(in));
  } else if (((in.AtAny("BOTH|LEADING|TRAILING", 2) && !in.At(")", 3)) || in.At("FROM", 2)) &&
             in.Accept("TRIM (")) {
    const std::optional<std::string> side = in.AcceptAny("BOTH|LEADING|TRAILING");
    call.node = plan::Call{side == "LEADING" ? "ltrim" : side == "TRAILING" ? "rtrim" : "trim"};
    if (!in.At("FROM")) arguments.push_back(ParseExpression(in));
    in.Expect("FROM");
    arguments.push_back(ParseExpression(in));
  } else if (in.Accept("POSITION (")) {
    arguments.push_back(ParseValue(in));
    const std::optional<std::string> separator = in.AcceptAny("IN|,");
    if (!separator) throw in.Expected("IN");
    call.node = plan::Call{separator == "IN" ? "locate" : "position"};
    std::ranges::move(ParseExpressions(in), std::back_inserter(arguments));
  } else {
    return std::nullopt;
  }
  in.Expect(")");
  return call;
}

Expression ParseArgument(TokenStream& in, std::string_view naming) {
  if (!in.AtIdentifier() || !in.AtAny(naming, 1)) return ParseTableOrValue(in);
  const size_t start = in.offset();
  plan::NamedArgument named{in.Identifier()};
  in.Take();
  return {std::move(named), Operands(ParseTableOrValue(in)), start};
}

plan::Window ParseWindow(TokenStream& in) {
  plan::Window window{.offset = in.offset()};
  if (!in.Accept("(")) {
    window.name = in.Identifier("a window");
    return window;
  }
  if (in.AtIdentifier() && in.At(")", 1)) window.name = in.Identifier();
  if (in.AcceptAny("PARTITION BY|DISTRIBUTE BY|CLUSTER BY"))
    window.partitions = ParseExpressions(in);
  if (in.AcceptAny("ORDER BY|SORT BY")) window.order = ParseSortKeys(in);
  if (const auto unit = in.AcceptAny("ROWS|RANGE")) {
    const bool between = in.Accept("BETWEEN");
    window.offset = in.offset();
    window.frame = {unit == "ROWS", ParseFrameBound(in)};
    if (between) {
      in.Expect("AND");
      window.frame->end = ParseFrameBound(in);
    }
  }
  in.Expect(")");
  return window;
}

}  // namespace bergy::spark
