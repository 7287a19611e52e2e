#include <algorithm>

#include "engine/sql_text.h"
#include "sql/spark_functions.h"
#include "sql/translator.h"
#include "util/text.h"

namespace bergy::sql {

namespace out = engine_sql;

constexpr size_t kLongCall = 100'000;
constexpr size_t kMostGrowth = 100;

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
  if (in_.At("EXISTS (") && (AtQuery(2) || in_.At("(", 2))) {
    in_.Take();
    return Expression{"(EXISTS " + Parenthesized().sql + ')', "exists()"};
  }

  FunctionCall call;
  if (const auto word =
          in_.At("(", 1) ? std::nullopt : in_.AcceptAny("CURRENT_DATE|CURRENT_TIMESTAMP")) {
    return Expression{TranslateCall({Lower(*word)}, resolver_.Now()), Lower(*word) + "()"};
  }
  if (in_.Accept("EXTRACT (")) {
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
  return Expression{mark + Placed(start, [&] { return TranslateCall(call, resolver_.Now()); }),
                    std::string(in_.TextFrom(start))};
}

Expression Translator::Call() {
  const size_t start = in_.offset();
  FunctionCall call{Lower(in_.Identifier())};
  in_.Expect("(");
  call.distinct = in_.AcceptAny("DISTINCT|ALL") == "DISTINCT";
  if (!in_.At(")")) {
    call.arguments = in_.List([&] {
      Expression argument = Argument();
      if (call.name == "struct" && in_.Accept("AS"))
        argument = {argument.sql, in_.Identifier(), false};
      return argument;
    });
  }
  if (call.name.starts_with("substr") && in_.Accept("FROM")) {
    call.arguments.push_back(Expr());
    if (in_.Accept("FOR")) call.arguments.push_back(Expr());
  }
  if (in_.Accept("ORDER BY")) call.inner_suffix = " ORDER BY " + OrderItems();
  const auto nulls = [&] {
    if (in_.AcceptAny("IGNORE NULLS|RESPECT NULLS") == "IGNORE NULLS") call.ignores_nulls = true;
  };
  nulls();
  in_.Expect(")");
  const size_t suffix_start = in_.offset();
  nulls();
  call.suffix = CallSuffix();

  const bool counts_rows = call.name == "count" && JoinNames(call.arguments) == "*";
  std::string name = fmt::format("{}({}{})", call.name, call.distinct ? "DISTINCT " : "",
                                 counts_rows ? "1" : JoinNames(call.arguments));
  if (!call.suffix.empty()) name += fmt::format(" {}", in_.TextFrom(suffix_start));
  const std::string sql = Placed(start, [&] { return TranslateCall(call, resolver_.Now()); });
  // Some rewrites repeat an argument, so each call within another multiplies the text.
  if (sql.size() > kLongCall && sql.size() > kMostGrowth * (in_.offset() - start)) {
    throw Invalid("the calls of {} nest too deeply", call.name).At(start);
  }
  return {Mark(start) + sql, call.name == "explode" ? "col" : name};
}

Expression Translator::Argument(std::string_view naming) {
  const size_t start = in_.offset();
  if (in_.AtIdentifier() && in_.AtAny(naming, 1)) {
    const std::string name = out::Name(in_.Identifier());
    in_.Take();
    const std::string sql = name + " := " + Expr().sql;
    return {sql, std::string(in_.TextFrom(start))};
  }
  // The engine counts a second parameter, the index, from 1, so only one is taken.
  if (in_.AtIdentifier() && in_.At("->", 1)) {
    const std::string parameter = out::Name(in_.Identifier());
    in_.Take();
    const std::string sql = "lambda " + parameter + ": " + Expr().sql;
    return {sql, std::string(in_.TextFrom(start))};
  }
  Expression argument = Expr();
  if (in_.At("->"))
    throw Unsupported("a lambda with several parameters is not supported").At(start);
  return argument;
}

std::string Translator::CallSuffix() {
  std::string sql;
  if (in_.Accept("WITHIN GROUP")) {
    in_.Expect("( ORDER BY");
    sql += " WITHIN GROUP (ORDER BY " + OrderItems() + ')';
    in_.Expect(")");
  }
  if (in_.Accept("FILTER ( WHERE")) {
    sql += " FILTER (WHERE " + Condition() + ')';
    in_.Expect(")");
  }
  if (in_.Accept("OVER")) sql += " OVER " + Window();
  return sql;
}

std::string Translator::Window() {
  if (!in_.Accept("(")) return out::Name(in_.Identifier("a window"));
  std::string sql;
  if (in_.AtIdentifier() && in_.At(")", 1)) sql = out::Name(in_.Identifier());
  if (in_.AcceptAny("PARTITION BY|DISTRIBUTE BY")) sql += " PARTITION BY " + JoinSql(Expressions());
  if (in_.AcceptAny("ORDER BY|SORT BY")) sql += " ORDER BY " + OrderItems();
  if (const auto unit = in_.AcceptAny("ROWS|RANGE")) {
    const bool between = in_.Accept("BETWEEN");
    sql += ' ' + *unit + (between ? " BETWEEN " : " ") + FrameBound();
    if (between) {
      in_.Expect("AND");
      sql += " AND " + FrameBound();
    }
  }
  in_.Expect(")");
  return '(' + sql + ')';
}

std::string Translator::FrameBound() {
  if (in_.Accept("CURRENT ROW")) return "CURRENT ROW";
  const std::string distance = in_.Accept("UNBOUNDED") ? "UNBOUNDED" : Binary(0).sql;
  const std::optional<std::string> side = in_.AcceptAny("PRECEDING|FOLLOWING");
  if (!side) throw in_.Expected("PRECEDING or FOLLOWING");
  return distance + ' ' + *side;
}

}  // namespace bergy::sql
