#include "sql/spark_functions.h"

#include <algorithm>
#include <array>

#include "engine/sql_text.h"
#include "util/text.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

constexpr int kAny = -1;

struct Rewrite {
  std::string_view names;  // separated by spaces
  int arguments;
  // $0 to $9 are arguments, and $* is all of them, with DISTINCT and ORDER BY. $@ is where an
  // aggregate's FILTER and OVER go. $(x AS T) is Spark's cast, and $n is now. Empty if the call is
  // refused.
  std::string_view sql;
};

// clang-format off
constexpr auto kRewrites = std::to_array<Rewrite>({
    // Conditions
    {"if", 3, "CASE WHEN bergy_condition($0) THEN $1 ELSE $2 END"},
    {"nvl ifnull", 2, "coalesce($0, $1)"},
    {"nvl2", 3, "CASE WHEN $0 IS NOT NULL THEN $1 ELSE $2 END"},
    {"coalesce", kAny, "coalesce($*)"},
    {"nullif", 2, "CASE WHEN bergy_compare('=', $0, $1) THEN NULL ELSE $0 END"},
    {"isnull", 1, "($0 IS NULL)"},
    {"isnotnull", 1, "($0 IS NOT NULL)"},
    {"isnan", 1, "coalesce(isnan($0), false)"},
    {"typeof", 1, "bergy_typeof($0)"},
    {"raise_error", 1, "error(coalesce($($0 AS VARCHAR), 'null'))"},
    // Casts
    {"boolean", 1, "$($0 AS BOOLEAN)"},
    {"int", 1, "$($0 AS INT)"},
    {"bigint", 1, "$($0 AS BIGINT)"},
    {"float", 1, "$($0 AS FLOAT)"},
    {"double", 1, "$($0 AS DOUBLE)"},
    {"string", 1, "$($0 AS VARCHAR)"},
    {"binary", 1, "$($0 AS BLOB)"},
    {"date to_date", 1, "$($0 AS DATE)"},
    {"timestamp to_timestamp to_timestamp_ltz timestamp_seconds", 1, "$($0 AS TIMESTAMPTZ)"},
    {"to_timestamp_ntz", 1, "$($0 AS TIMESTAMP)"},
    // Numbers
    {"log ln", 1, "ln(CASE WHEN $0 > 0 THEN $0 END)"},
    {"log", 2, "(ln(CASE WHEN $1 > 0 THEN $1 END) / ln(CASE WHEN $0 > 0 THEN $0 END))"},
    {"log2", 1, "log2(CASE WHEN $0 > 0 THEN $0 END)"},
    {"log10", 1, "log10(CASE WHEN $0 > 0 THEN $0 END)"},
    {"sqrt", 1, "sqrt(CASE WHEN $0 < 0 THEN 'NaN'::DOUBLE ELSE $0 END)"},
    {"ceil ceiling", 1, "CAST(ceil($0) AS BIGINT)"},
    {"floor", 1, "CAST(floor($0) AS BIGINT)"},
    {"sign signum", 1, "CAST(sign($0) AS DOUBLE)"},
    {"mod", 2, "($0 % bergy_divisor($1))"},
    {"pmod", 2, "CASE WHEN $0 % bergy_divisor($1) < 0 THEN ($0 % $1 + $1) % $1 ELSE $0 % $1 END"},
    {"try_divide", 2, "bergy_divide($0, nullif($1, 0))"},
    {"rand random", 0, "random()"},
    // Strings
    {"upper ucase", 1, "upper(replace($0, 'ß', 'SS'))"},
    {"substring substr", 2, "substring($0, CASE WHEN $1 = 0 THEN 1 ELSE $1 END)"},
    {"substring substr", 3, "substring($0, CASE WHEN $1 = 0 THEN 1 ELSE $1 END, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)"},
    {"left", 2, "left($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)"},
    {"right", 2, "right($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)"},
    {"length len char_length character_length", 1, "bergy_length($0)"},
    {"octet_length", 1, "octet_length($($0 AS BLOB))"},
    {"trim", 1, "trim($0, ' ')"},
    {"ltrim", 1, "ltrim($0, ' ')"},
    {"rtrim", 1, "rtrim($0, ' ')"},
    {"trim", 2, "trim($1, $0)"},
    {"ltrim", 2, "ltrim($1, $0)"},
    {"rtrim", 2, "rtrim($1, $0)"},
    {"lpad", 2, "lpad($($0 AS VARCHAR), $1, ' ')"},
    {"lpad", 3, "lpad($($0 AS VARCHAR), $1, $2)"},
    {"rpad", 2, "rpad($($0 AS VARCHAR), $1, ' ')"},
    {"rpad", 3, "rpad($($0 AS VARCHAR), $1, $2)"},
    {"chr char", 1, "CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INT)) END"},
    {"locate", 2, "instr($1, $0)"},
    {"replace", 2, "replace($0, $1, '')"},
    {"replace", 3, "replace($0, $1, $2)"},
    {"startswith", 2, "starts_with($0, $1)"},
    {"endswith", 2, "ends_with($0, $1)"},
    {"split", 2, "string_split_regex($0, $1)"},
    {"rlike regexp regexp_like", 2, "regexp_matches($0, $1)"},
    {"regexp_extract", 2, "regexp_extract($0, $1, 1)"},
    {"regexp_extract", 3, "regexp_extract($0, $1, $2)"},
    {"regexp_extract_all", 2, "regexp_extract_all($0, $1, 1)"},
    {"regexp_extract_all", 3, "regexp_extract_all($0, $1, $2)"},
    {"regexp_replace", 3, "regexp_replace($0, $1, bergy_replacement($2), 'g')"},
    {"base64", 1, "to_base64($($0 AS BLOB))"},
    {"unbase64", 1, "from_base64($0)"},
    {"sha sha1", 1, "sha1($0)"},
    {"uuid", 0, "CAST(uuid() AS VARCHAR)"},
    {"get_json_object", 2, "json_extract_string(TRY_CAST($0 AS JSON), $1)"},
    // Dates and times
    {"current_date curdate", 0, "$($n AS DATE)"},
    {"current_timestamp now", 0, "$n"},
    {"dayofweek", 1, "(dayofweek($($0 AS DATE)) + 1)"},
    {"weekday", 1, "(isodow($($0 AS DATE)) - 1)"},
    {"date_add dateadd", 2, "($($0 AS DATE) + CAST($1 AS INT))"},
    {"date_sub", 2, "($($0 AS DATE) - CAST($1 AS INT))"},
    {"datediff date_diff", 2, "CAST($($0 AS DATE) - $($1 AS DATE) AS INT)"},
    {"add_months", 2, "CAST($($0 AS DATE) + to_months($1) AS DATE)"},
    {"date_trunc", 2, "date_trunc($0, $($1 AS TIMESTAMPTZ))"},
    {"unix_timestamp to_unix_timestamp", 1, "$($($0 AS TIMESTAMPTZ) AS BIGINT)"},
    {"unix_millis", 1, "CAST(floor(bergy_divide(epoch_us($0), 1000.0)) AS BIGINT)"},
    {"unix_micros", 1, "epoch_us($0)"},
    {"unix_date", 1, "CAST($0 - DATE '1970-01-01' AS INT)"},
    {"from_unixtime", 1, "$($($($0 AS BIGINT) AS TIMESTAMPTZ) AS VARCHAR)"},
    {"timestamp_millis", 1, "make_timestamptz(CAST($0 AS BIGINT) * 1000)"},
    {"timestamp_micros", 1, "make_timestamptz(CAST($0 AS BIGINT))"},
    {"make_timestamp", 6, "make_timestamptz($*)"},
    // Arrays and maps
    {"array", kAny, "list_value($*)"},
    {"size cardinality array_size", 1, "bergy_length($0)"},
    {"get", 2, "CASE WHEN $1 >= 0 THEN list_extract($0, $1 + 1) END"},
    {"element_at", 2, "bergy_element_at($0, $1)"},
    {"explode", 1, "unnest(list_concat($0))"},
    {"sort_array", 1, "list_sort($0, 'ASC', 'NULLS FIRST')"},
    {"array_sort", 1, "list_sort($0, 'ASC', 'NULLS LAST')"},
    {"array_join", 2, "array_to_string($0, $1)"},
    {"array_contains", 2, "CASE WHEN list_contains($0, $1) THEN true WHEN $1 IS NOT NULL AND list_count($0) = len($0) THEN false END"},
    {"array_min", 1, "list_min($0)"},
    {"array_max", 1, "list_max($0)"},
    {"transform", 2, "list_transform($0, $1)"},
    {"filter", 2, "list_filter($0, $1)"},
    {"map_from_arrays", 2, "map($0, $1)"},
    {"map_contains_key", 2, "map_contains($0, $1)"},
    // Aggregates
    {"collect_list array_agg", 1, "list_filter(coalesce(list($*)$@, []), lambda x: x IS NOT NULL)"},
    {"avg mean", 1, "bergy_average(sum($*)$@, count($*)$@, min($*)$@)"},
    {"collect_set", 1, "list_distinct(coalesce(list($*)$@, []))"},
    {"count_if", 1, "count(CASE WHEN bergy_condition($0) THEN 1 END)$@"},
    {"every", 1, "bool_and($*)$@"},
    {"any some", 1, "bool_or($*)$@"},
    {"std", 1, "stddev_samp($*)$@"},
    {"max_by", 2, "arg_max_null($*)$@"},
    {"min_by", 2, "arg_min_null($*)$@"},
    {"median", 1, "median(CAST($0 AS DOUBLE))$@"},
    {"percentile", 2, "quantile_cont(CAST($0 AS DOUBLE), $1)$@"},
    {"grouping grouping_id", kAny, "grouping($*)"},
    // The engine has these names, and gives other answers.
    {"hash bround flatten trunc to_json from_json array_distinct array_position array_intersect skewness kurtosis "
     "version current_database current_schema current_catalog current_user session_user user "
     "monthname dayname encode decode", kAny, ""},
});
// clang-format on

std::string PlainArguments(const FunctionCall& call) {
  return (call.distinct ? "DISTINCT " : "") + JoinSql(call.arguments) + call.inner_suffix;
}

// Expands `pattern` up to a parenthesis that it did not open, and removes that part from it.
std::string Expand(std::string_view& pattern, const FunctionCall& call, const std::string& now) {
  std::string sql;
  for (int depth = 0; !pattern.empty();) {
    const char c = pattern[0];
    pattern.remove_prefix(1);
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (depth < 0) break;
    if (c != '$') {
      sql += c;
      continue;
    }
    const char what = pattern[0];
    pattern.remove_prefix(1);
    if (what == '(') {
      const std::string cast = Expand(pattern, call, now);
      const size_t as = cast.rfind(" AS ");
      sql += out::Cast(cast.substr(0, as), cast.substr(as + 4));
    } else {
      sql += what == '*'   ? PlainArguments(call)
             : what == '@' ? call.suffix
             : what == 'n' ? now
                           : call.arguments[what - '0'].sql;
    }
  }
  return sql;
}

void RequirePairs(const FunctionCall& call) {
  if (call.arguments.size() % 2 != 0) throw Invalid("{} takes its arguments in pairs", call.name);
}

std::string Struct(const FunctionCall& call) {
  const bool named = call.name == "named_struct";
  if (named) RequirePairs(call);
  std::vector<std::string> fields;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const Expression& first = call.arguments[i];
    if (named && !first.string_value)
      throw Invalid("named_struct needs each name as a string literal");
    const std::string name = named || !first.needs_alias ? first.name : fmt::format("col{}", i + 1);
    fields.push_back(out::Name(name) + " := " + (named ? call.arguments[++i] : first).sql);
  }
  return "struct_pack(" + Join(fields, ", ") + ')';
}

std::string Map(const FunctionCall& call) {
  RequirePairs(call);
  std::array<std::vector<Expression>, 2> sides;
  for (size_t i = 0; i < call.arguments.size(); ++i) sides[i % 2].push_back(call.arguments[i]);
  return fmt::format("map([{}], [{}])", JoinSql(sides[0]), JoinSql(sides[1]));
}

std::vector<std::string> EachThrough(std::string_view function, const FunctionCall& call) {
  std::vector<std::string> parts(call.arguments.size());
  std::ranges::transform(call.arguments, parts.begin(), [&](const Expression& argument) {
    return fmt::format("{}({})", function, argument.sql);
  });
  return parts;
}

// The engine's concat skips NULLs, and its operator does not.
std::string Concat(const FunctionCall& call) {
  const std::vector<std::string> parts = EachThrough("bergy_text", call);
  return parts.empty() ? "''" : '(' + Join(parts, " || ") + ')';
}

std::string DatePart(const FunctionCall& call) {
  if (call.arguments.size() != 2 || !call.arguments[0].string_value) {
    throw Invalid("{} takes a field's name as a string literal, and a value", call.name);
  }
  const std::string field = Lower(*call.arguments[0].string_value);
  const std::string& value = call.arguments[1].sql;
  if (field == "dow" || field == "dayofweek") return "(dayofweek(" + value + ") + 1)";
  if (field == "s" || field.starts_with("sec")) {
    return "CAST(microsecond(" + value + ") * 0.000001 AS DECIMAL(8, 6))";
  }
  return fmt::format("date_part({}, {})", out::String(field), value);
}

std::optional<std::string> Rewritten(const FunctionCall& call, const std::string& now) {
  if (call.name == "struct" || call.name == "named_struct") return Struct(call);
  if (call.name == "map") return Map(call);
  if (call.name == "concat") return Concat(call);
  if (call.name == "concat_ws")
    return "concat_ws(" + Join(EachThrough("bergy_word", call), ", ") + ')';
  if (call.name == "date_part" || call.name == "datepart") return DatePart(call);

  bool is_listed = false;
  for (const Rewrite& rewrite : kRewrites) {
    if (rewrite.names.find(call.name) == std::string_view::npos ||
        std::ranges::count(Split(rewrite.names, ' '), call.name) == 0) {
      continue;
    }
    if (rewrite.sql.empty()) throw Unsupported("function {} is not supported", call.name);
    is_listed = true;
    if (rewrite.arguments != kAny && rewrite.arguments != std::ssize(call.arguments)) continue;
    const auto lacks = [&](const char* place) {
      return rewrite.sql.find(place) == std::string_view::npos;
    };
    if ((lacks("$@") && !call.suffix.empty()) || call.ignores_nulls ||
        (lacks("$*") && (call.distinct || !call.inner_suffix.empty()))) {
      throw Unsupported("function {} is not supported with these clauses", call.name);
    }
    std::string_view pattern = rewrite.sql;
    return Expand(pattern, call, now);
  }
  if (!is_listed) return std::nullopt;
  throw Unsupported("function {} is not supported with {}", call.name,
                    Count(std::ssize(call.arguments), "argument"));
}

}  // namespace

std::string TranslateCall(const FunctionCall& call, const std::string& now) {
  if (std::optional<std::string> sql = Rewritten(call, now)) return *std::move(sql);
  return fmt::format("{}({}{}){}", out::Name(call.name), PlainArguments(call),
                     call.ignores_nulls ? " IGNORE NULLS" : "", call.suffix);
}

}  // namespace bergy::sql
