#include <algorithm>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/spark_functions.h"
#include "exec/translator/translator.h"

namespace bergy::sql {

namespace out = engine_sql;

namespace {

constexpr size_t kLongCall = 100'000;
constexpr size_t kMostGrowth = 100;

// How far after the current row the frame bound that comes next is, if it is a number.
std::optional<double> FrameOffset(const TokenStream& in) {
  if (in.Peek().kind != Token::Kind::kNumber || !in.AtAny("PRECEDING|FOLLOWING", 1))
    return std::nullopt;
  const std::optional<double> distance = ParseDouble(in.Peek().text);
  return distance && in.At("PRECEDING", 1) ? -*distance : distance;
}

// Takes a word that stands for the next comma, as in substring(s FROM 2 FOR 3).
bool AcceptSeparator(TokenStream& in, const FunctionCall& call) {
  const size_t count = call.arguments.size();
  if (call.name == "trim") return count == 1 && in.Accept("FROM");
  if (call.name == "overlay")
    return count <= 3 && in.Accept(count == 1 ? "PLACING" : count == 2 ? "FROM" : "FOR");
  return call.name.starts_with("substr") && count <= 2 && in.Accept(count == 1 ? "FROM" : "FOR");
}

}  // namespace

// Calls whose arguments are not a plain list, and those that need no parentheses.
std::optional<Expression> Translator::KeywordCall() {
  const size_t start = in_.offset();
  const std::string mark = Mark(start);
  if (const auto cast = in_.AcceptAny("CAST (|TRY_CAST (")) {
    const Expression value = Expr();
    in_.Expect("AS");
    Expression result = CastTo(value, cast == "TRY_CAST (");
    in_.Expect(")");
    result.sql.insert(0, mark);
    return result;
  }
  if (in_.At("EXISTS (")) {
    in_.Take();
    if (!AtSubquery()) return Call("exists", start);
    return Expression{"(EXISTS " + Parenthesized().sql + ')', "exists()"};
  }

  FunctionCall call;
  if (const auto word =
          in_.At("(", 1) ? std::nullopt : in_.AcceptAny("CURRENT_DATE|CURRENT_TIMESTAMP")) {
    return Expression{Placed(start, [&] { return TranslateCall({Lower(*word)}, resolver_); }),
                      Lower(*word) + "()"};
  }
  if (in_.At("EXTRACT (") && in_.At("FROM", 3)) {
    in_.Expect("EXTRACT (");
    const std::string field =
        in_.AtIdentifier() ? in_.Identifier() : in_.String("a field, such as YEAR");
    in_.Expect("FROM");
    call = {"date_part", {{out::String(field), field, true, field}, Expr()}};
  } else if (in_.At("TRIM (") && in_.AtAny("BOTH|LEADING|TRAILING", 2) && !in_.At(")", 3)) {
    in_.Expect("TRIM (");
    const std::string side = Upper(in_.Take().text);
    call.name = side == "LEADING" ? "ltrim" : side == "TRAILING" ? "rtrim" : "trim";
    if (!in_.At("FROM")) call.arguments.push_back(Expr());
    in_.Expect("FROM");
    call.arguments.push_back(Expr());
  } else if (in_.Accept("POSITION (")) {
    call = {"locate", {Binary(0)}};
    if (!in_.AcceptAny("IN|,")) throw in_.Expected("IN");
    std::ranges::move(Expressions(), std::back_inserter(call.arguments));
  } else {
    return std::nullopt;
  }
  in_.Expect(")");
  return Expression{mark + Placed(start, [&] { return TranslateCall(call, resolver_); }),
                    std::string(in_.TextFrom(start))};
}

Expression Translator::Call(std::string name, size_t start) {
  FunctionCall call{.name = std::move(name), .lambda_depth = lambdas_.size()};
  // What is summed up is the columns, whatever the select list calls its results.
  const std::set<std::string> aliases = preferred_aliases_;
  if (IsAggregate(call.name)) preferred_aliases_.clear();
  in_.Expect("(");
  call.distinct = in_.AcceptAny("DISTINCT|ALL") == "DISTINCT";
  for (bool more = !in_.At(")"); more; more = in_.Accept(",") || AcceptSeparator(in_, call)) {
    Expression argument = AtLambda() ? Lambda(call) : Argument();
    if (call.name == "struct" && (in_.Accept("AS") || in_.AtIdentifier()))
      argument = {argument.sql, in_.Identifier(), false};
    call.arguments.push_back(std::move(argument));
  }
  if (in_.Accept("ORDER BY")) call.order = OrderItems();
  const auto nulls = [&] {
    if (in_.AcceptAny("IGNORE NULLS|RESPECT NULLS") == "IGNORE NULLS") call.ignores_nulls = true;
  };
  nulls();
  in_.Expect(")");
  const size_t suffix_start = in_.offset();
  nulls();
  CallSuffix(call);
  preferred_aliases_ = aliases;
  seen_.has_window = seen_.has_window || !call.window.empty();
  if (call.window.empty() && IsAggregate(call.name)) ++seen_.aggregates;

  const bool counts_rows = call.name == "count" && JoinNames(call.arguments) == "*";
  name = fmt::format("{}({}{})", call.name, call.distinct ? "DISTINCT " : "",
                     counts_rows ? "1" : JoinNames(call.arguments));
  if (in_.offset() > suffix_start) name += fmt::format(" {}", in_.TextFrom(suffix_start));
  const std::string sql = Placed(start, [&] { return TranslateCall(call, resolver_); });
  // Some rewrites repeat an argument, so each call within another multiplies the text.
  if (sql.size() > kLongCall && sql.size() > kMostGrowth * (in_.offset() - start)) {
    throw Invalid("the calls of {} nest too deeply", call.name).At(start);
  }
  if (!IsGenerator(call.name)) return {Mark(start) + sql, name};
  const std::string refusal = out::String(call.name + " cannot be a part of an expression");
  return {.sql = DialectCall("_misplaced", refusal), .name = name, .rows = Mark(start) + sql};
}

Expression Translator::Argument(std::string_view naming) {
  const size_t start = in_.offset();
  if (!in_.AtIdentifier() || !in_.AtAny(naming, 1)) return Expr();
  const std::string name = out::Name(in_.Identifier());
  in_.Take();
  const std::string sql = name + " := " + Expr().sql;
  return {.sql = sql, .name = std::string(in_.TextFrom(start)), .literal_type = kNamedArgument};
}

bool Translator::AtLambda() const {
  if (!in_.At("(")) return in_.AtIdentifier() && in_.At("->", 1);
  size_t ahead = 1;
  while (in_.AtIdentifier(ahead) && in_.At(",", ahead + 1)) ahead += 2;
  return in_.AtIdentifier(ahead) && in_.At(") ->", ahead + 1);
}

// For one of Spark's functions, it is just the body.
Expression Translator::Lambda(const FunctionCall& call) {
  const size_t start = in_.offset();
  const std::vector<std::string> names = in_.At("(") ? Names() : std::vector{in_.Identifier()};
  in_.Expect("->");
  std::vector<std::string> values = Placed(start, [&] { return LambdaParameters(call); });
  std::string head;
  if (values.empty()) {
    std::ranges::transform(names, std::back_inserter(values), out::Name);
    head = "lambda " + Join(values, ", ") + ": ";
  }
  if (names.size() > values.size())
    throw Invalid("the lambda of {} has too many parameters", call.name).At(start);
  auto& parameters = lambdas_.emplace_back();
  for (size_t i = 0; i < names.size(); ++i) parameters[Lower(names[i])] = values[i];
  const std::string body = Expr().sql;
  lambdas_.pop_back();
  return {head + body, std::string(in_.TextFrom(start))};
}

void Translator::CallSuffix(FunctionCall& call) {
  if (in_.Accept("WITHIN GROUP")) {
    in_.Expect("( ORDER BY");
    call.order = OrderItems();
    in_.Expect(")");
  }
  if (in_.Accept("FILTER ( WHERE")) {
    call.filter = Condition();
    in_.Expect(")");
  }
  if (in_.Accept("OVER")) call.window = Window();
}

std::string Translator::Window() {
  if (!in_.Accept("(")) return out::Name(in_.Identifier("a window"));
  std::string sql;
  if (in_.AtIdentifier() && in_.At(")", 1)) sql = out::Name(in_.Identifier());
  if (in_.AcceptAny("PARTITION BY|DISTRIBUTE BY")) sql += " PARTITION BY " + JoinSql(Expressions());
  if (in_.AcceptAny("ORDER BY|SORT BY")) sql += " ORDER BY " + OrderItems();
  if (const auto unit = in_.AcceptAny("ROWS|RANGE")) {
    const bool between = in_.Accept("BETWEEN");
    const size_t start = in_.offset();
    const std::optional<double> first = FrameOffset(in_);
    sql += ' ' + *unit + (between ? " BETWEEN " : " ") + FrameBound();
    if (between) {
      in_.Expect("AND");
      if (const std::optional<double> last = FrameOffset(in_); last && first > last)
        throw Invalid("the window frame starts after it ends").At(start);
      sql += " AND " + FrameBound();
    }
  }
  in_.Expect(")");
  return '(' + sql + ')';
}

std::string Translator::FrameBound() {
  if (in_.Accept("CURRENT ROW")) return "CURRENT ROW";
  const std::string distance = in_.Accept("UNBOUNDED") ? "UNBOUNDED" : ForEngine(Binary(0));
  const std::optional<std::string> side = in_.AcceptAny("PRECEDING|FOLLOWING");
  if (!side) throw in_.Expected("PRECEDING or FOLLOWING");
  return distance + ' ' + *side;
}

}  // namespace bergy::sql
