#include "exec/translator/rewrites.h"

#include <array>
#include <string>

#include "base/error.h"

namespace bergy::sql {
namespace {

// clang-format off
constexpr auto kConditions = std::to_array<Rewrite>({
    {"if", 3, "#_case(bergy_condition($0), $1, $2)"},
    {"nvl2", 3, "#_case($0 IS NOT NULL, $1, $2)"},
    {"nullif", 2, "#_case(bergy_compare('=', $0, $1), NULL, $0)"},
    {"nullifzero", 1, "#_case(bergy_compare('=', $0, 0), NULL, $0)"},
    {"zeroifnull", 1, "#coalesce($0, 0)"},
    {"isnull", 1, "($0 IS NULL)"},
    {"isnotnull", 1, "($0 IS NOT NULL)"},
    {"equal_null", 2, "bergy_compare('<=>', $0, $1)"},
});

constexpr auto kCasts = std::to_array<Rewrite>({
    {"boolean", 1, "$($0 AS BOOLEAN)"},
    {"tinyint", 1, "$($0 AS TINYINT)"},
    {"smallint", 1, "$($0 AS SMALLINT)"},
    {"int", 1, "$($0 AS INT)"},
    {"bigint", 1, "$($0 AS BIGINT)"},
    {"float", 1, "$($0 AS FLOAT)"},
    {"double", 1, "$($0 AS DOUBLE)"},
    {"decimal", 1, "$($0 AS DECIMAL(10, 0))"},
    {"string", 1, "$($0 AS VARCHAR)"},
    {"binary", 1, "$($0 AS BLOB)"},
    {"date", 1, "$($0 AS DATE)"},
    {"timestamp", 1, "$($0 AS TIMESTAMPTZ)"},
    {"typeof", 1, "bergy_typeof($0)"},
});

constexpr auto kSession = std::to_array<Rewrite>({
    {"current_timestamp now", 0, "$n"},
    {"current_date curdate", 0, "$($n AS DATE)"},
    {"localtimestamp", 0, "$($n AS TIMESTAMP)"},
    {"unix_timestamp", 0, "#unix_seconds($n)"},
    {"current_user session_user user", 0, "bergy_user()"},
    {"rand random", 0, "random()"},
    {"randn", 0, "(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))"},
    {"uuid", 0, "CAST(uuid() AS VARCHAR)"},
});

constexpr std::string_view kItemAndIndex = "$p|CAST($q - 1 AS INT)";
constexpr std::string_view kKeyAndValue = "($p).key|($p).value";

// The engine's fold has one type for its items and its result, so each item is paired with a start.
constexpr auto kLambdas = std::to_array<Rewrite>({
    {"transform", 2, "list_transform($0, lambda $p, $q: $1)", kItemAndIndex},
    {"filter", 2, "list_filter($0, lambda $p, $q: bergy_condition($1))", kItemAndIndex},
    {"exists", 2, "#_exists(list_transform($0, lambda $p: bergy_condition($1)))", "$p"},
    {"forall", 2, "#_forall(list_transform($0, lambda $p: bergy_condition($1)))", "$p"},
    {"zip_with", 3, "list_transform(#_arrays_zip($0, $1), lambda $p: $2)", R"(($p)."0"|($p)."1")"},
    {"aggregate reduce", 3, "CASE WHEN true THEN (list_reduce(list_transform($0, lambda $p: {'sum': $1, 'item': $p}), lambda $p, $q: {'sum': bergy_cast($2, ($p).sum, 'cast', ''), 'item': ($q).item}, {'sum': $1, 'item': #get($0, -1)})).sum ELSE $1 END", "($p).sum|($q).item;$p"},
    {"map_filter", 2, "#map_from_entries(list_filter(#map_entries($0), lambda $p: bergy_condition($1)))", kKeyAndValue},
    {"transform_keys", 2, "#map_from_entries(list_transform(#map_entries($0), lambda $p: {'key': $1, 'value': ($p).value}))", kKeyAndValue},
    {"transform_values", 2, "#map_from_entries(list_transform(#map_entries($0), lambda $p: {'key': ($p).key, 'value': $1}))", kKeyAndValue},
    {"map_zip_with", 3, "#map_from_entries(list_transform(#_map_zip_with($0, $1), lambda $p: {'key': ($p).key, 'value': $2}))", R"(($p).key|($p)."left"|($p)."right")"},
});

constexpr auto kAggregates = std::to_array<Rewrite>({
    {"count", 1, "count($d$0)$@"},
    {"count_if", 1, "count(CASE WHEN bergy_condition($0) THEN 1 END)$@"},
    {"sum", 1, "#_sum(sum($d#_summand($0))$@, $t)"},
    {"avg mean", 1, "#_avg(sum($d#_summand($0))$@, count($d#_summand($0))$@, $t)"},
    {"min", 1, "min($d$0)$@"},
    {"max", 1, "max($d$0)$@"},
    {"min_by", 2, "arg_min_null($0, #_order($1))$@"},
    {"max_by", 2, "arg_max_null($0, #_order($1))$@"},
    {"first first_value any_value", 1, "first($0$o)$@"},
    {"last last_value", 1, "last($0$o)$@"},
    {"mode", 1, "mode($0)$@"},
    {"every bool_and", 1, "bool_and($dbergy_condition($0))$@"},
    {"any some bool_or", 1, "bool_or($dbergy_condition($0))$@"},
    {"bit_and", 1, "bit_and($d$0)$@"},
    {"bit_or", 1, "bit_or($d$0)$@"},
    {"bit_xor", 1, "bit_xor($d$0)$@"},
    {"collect_list array_agg", 1, "#coalesce(list($d$0$o)$!, [])"},
    {"collect_set", 1, "#array_distinct(#coalesce(list(DISTINCT $0)$!, []))"},
    {"listagg string_agg", 1, "string_agg($d#_listagg($0), ''$o)$@"},
    {"listagg string_agg", 2, "string_agg($d#_listagg($0), #coalesce($1, '')$o)$@"},
    {"std stddev stddev_samp", 1, "stddev_samp($d#_number($0))$@"},
    {"stddev_pop", 1, "stddev_pop($d#_number($0))$@"},
    {"variance var_samp", 1, "var_samp($d#_number($0))$@"},
    {"var_pop", 1, "var_pop($d#_number($0))$@"},
    {"skewness", 1, "#_skewness(list($d#_number($0))$!)"},
    {"kurtosis", 1, "#_kurtosis(list($d#_number($0))$!)"},
    {"covar_pop", 2, "covar_pop(#_number($0), #_number($1))$@"},
    {"covar_samp", 2, "covar_samp(#_number($0), #_number($1))$@"},
    {"corr", 2, "#_corr(corr(#_number($0), #_number($1))$@, regr_count(#_number($0), #_number($1))$@)"},
    {"regr_count", 2, "CAST(regr_count(#_number($0), #_number($1))$@ AS BIGINT)"},
    {"median", 1, "median($d#_number($0))$@"},
    {"percentile percentile_cont", 2, "quantile_cont($d#_number($0), #_percentile($1))$@"},
    {"percentile_disc", 2, "quantile_disc(#_number($0), #_percentile($1))$@"},
    {"percentile_approx approx_percentile", 2, "quantile_disc($d#_ranked($0), #_percentile($1))$@"},
    {"percentile_approx approx_percentile", 3, "quantile_disc($d#_ranked($0), #_percentile($1))$@"},
    {"grouping", 1, "CAST(grouping($0) AS TINYINT)"},
    {"grouping_id", kAnyCount, "grouping($*)"},
});

constexpr auto kWindows = std::to_array<Rewrite>({
    {"row_number", 0, "CAST(row_number()$@ AS INT)"},
    {"rank", 0, "CAST(rank()$@ AS INT)"},
    {"dense_rank", 0, "CAST(dense_rank()$@ AS INT)"},
    {"ntile", 1, "CAST(ntile($0)$@ AS INT)"},
    {"percent_rank", 0, "percent_rank()$@"},
    {"cume_dist", 0, "cume_dist()$@"},
    {"nth_value", 2, "nth_value($0, $1$i)$@"},
    {"lag", 1, "lag($0$i)$@"},
    {"lag", 2, "lag($0, $1$i)$@"},
    {"lag", 3, "lag($0, $1, bergy_cast($2, $0, 'cast', '')$i)$@"},
    {"lead", 1, "lead($0$i)$@"},
    {"lead", 2, "lead($0, $1$i)$@"},
    {"lead", 3, "lead($0, $1, bergy_cast($2, $0, 'cast', '')$i)$@"},
});

constexpr auto kGenerators = std::to_array<Rewrite>({
    {"explode_outer", 1, "#_outer(#explode($0))"},
    {"posexplode_outer", 1, "#_outer(#posexplode($0))"},
    {"inline_outer", 1, "#_outer(#inline($0))"},
    {"variant_explode_outer", 1, "#_outer(#variant_explode($0))"},
});

constexpr auto kGroups = std::to_array<RewriteGroup>({
    {"Conditions", kConditions},
    {"Casts", kCasts},
    {"The session and chance", kSession},
    {"With lambdas", kLambdas},
    {"Aggregates", kAggregates},
    {"Windows", kWindows},
    {"Generators", kGenerators},
});

constexpr auto kNamesakes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"approx_count_distinct", "count(DISTINCT x) gives the exact number"},
    {"input_file_name", "the column _file has each row's file"},
    {"st_asbinary st_geomfromwkb st_geogfromwkb", "CAST converts between BINARY and the spatial types"},
    {"approx_top_k version make_time regr_avgx regr_avgy regr_intercept "
     "regr_r2 regr_slope regr_sxx regr_sxy regr_syy range collations", ""},
});
// clang-format on

}  // namespace

std::span<const RewriteGroup> RewriteGroups() { return kGroups; }

void RefuseNamesake(std::string_view name) {
  for (const auto& [names, hint] : kNamesakes) {
    if (IsAmong(name, names))
      throw Unsupported("function {} is not supported", name).WithHint(std::string(hint));
  }
}

bool IsAmong(std::string_view name, std::string_view names) {
  for (size_t start = 0; start < names.size();) {
    const size_t end = std::min(names.find(' ', start), names.size());
    if (names.substr(start, end - start) == name) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace bergy::sql
