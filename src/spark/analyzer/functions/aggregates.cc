#include "spark/analyzer/functions/aggregates.h"

#include <array>

#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using enum AggregateForm::Takes;

Expr Counted(Summarizer& call, std::vector<Expr> values) {
  bound::Summary count =
      values.empty() ? bound::CountRows() : bound::SummaryOf("count", std::move(values), {kLong});
  count.result.type.nullable = false;
  return call.Add(std::move(count));
}

// A row counts if none of its values is NULL.
Expr CountValues(Summarizer& call) {
  if (call.arguments.size() == 1) {
    const bool counts_rows = call[0]->operands.empty() && call[0]->is_constant &&
                             !call[0]->type.nullable && !call.call.clauses.distinct;
    return Counted(call, counts_rows ? std::vector<Expr>() : call.arguments);
  }
  std::vector<std::string> names;
  std::vector<Expr> tests;
  for (const Expr& value : call.arguments) {
    names.push_back(std::to_string(names.size()));
    tests.push_back(bound::IsNotNull(value));
  }
  return Counted(call, {bound::Case({bound::And(tests), bound::Struct(names, call.arguments)})});
}

Expr Truth(const Summarizer& call) {
  if (call[0]->type.kind == kString) return bound::Cast(call[0], {kBoolean});
  return bound::AsCondition(call[0]);
}

Expr CountIf(Summarizer& call) {
  return Counted(call, {bound::Case({Truth(call), bound::Boolean(true)})});
}

// What holds the engine's sum of these numbers exactly.
DataType TotalOf(const DataType& number) {
  return number.is_floating() ? number : DecimalOf(kMostDigits, number.scale);
}

Expr Sum(Summarizer& call) {
  const Expr number = call.Scalar("_summand", {call[0]});
  if (number->type.is_integral() && !call[0]->type.is_interval())
    return call.Of("sum", {number}, {kLong});
  return call.Scalar("_sum",
                     {call.Of("sum", {number}, TotalOf(number->type)), bound::Null(call[0]->type)});
}

Expr Average(Summarizer& call) {
  const Expr number = call.Scalar("_summand", {call[0]});
  const bool is_exact = call[0]->type.kind == kDecimal || call[0]->type.is_interval();
  const Expr total = call.Of("sum", {number}, is_exact ? TotalOf(number->type) : DataType{kDouble});
  return call.Scalar("_avg", {total, Counted(call, {number}), bound::Null(call[0]->type)});
}

const Expr& Ordered(const Summarizer& call, size_t i) {
  if (!Holds(call[i]->type, kMap) && !Holds(call[i]->type, kVariant) &&
      !Holds(call[i]->type, kCalendar))
    return call[i];
  throw call.call.Mismatch(call.arguments).As("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE");
}

Expr Extreme(Summarizer& call) {
  return call.Of(call.call.name, {Ordered(call, 0)}, call[0]->type);
}

Expr ExtremeBy(Summarizer& call) {
  return call.Of(call.call.name == "min_by" ? "arg_min_null" : "arg_max_null",
                 {call[0], call.Scalar("_order", {Ordered(call, 1)})}, call[0]->type);
}

// A second argument of true skips NULLs.
Expr Pick(Summarizer& call) {
  bool skips = call.call.clauses.ignores_nulls.value_or(false);
  if (call.arguments.size() == 2) {
    if (call[1]->type.kind != kBoolean) throw call.call.Mismatch(call.arguments);
    skips =
        skips || call.call.analyzer.Constant(call[1], "whether to ignore NULLs") == Literal(true);
  }
  const std::string end = call.call.name.starts_with("last") ? "last" : "first";
  const bool is_by_frame = call.is_window() && !call.call.clauses.filter;
  bound::Summary pick =
      bound::SummaryOf(is_by_frame ? end + "_value" : end, {call[0]}, call[0]->type);
  pick.order = call.order;
  pick.ignores_nulls = skips && is_by_frame;
  if (skips && !is_by_frame) pick.filter = bound::IsNotNull(call[0]);
  return call.Add(std::move(pick));
}

Expr Quantified(Summarizer& call) {
  const bool needs_all = call.call.name == "every" || call.call.name == "bool_and";
  return call.Of(needs_all ? "bool_and" : "bool_or", {Truth(call)}, {kBoolean});
}

Expr Bitwise(Summarizer& call) {
  const Expr bits = call[0]->type.kind == kNull ? bound::Null({kInt}) : call[0];
  if (!bits->type.is_integral()) throw call.call.Mismatch(call.arguments);
  return call.Of(call.call.name, {bits}, bits->type);
}

// The values that are not NULL, or NULL if there are none.
Expr Listed(Summarizer& call, const Expr& value, bool distinct = false) {
  bound::Summary list = bound::SummaryOf("list", {value}, ArrayOf(value->type));
  list.filter = bound::IsNotNull(call[0]);
  list.order = call.order;
  list.distinct = distinct;
  return call.Add(std::move(list));
}

Expr Collect(Summarizer& call) {
  const bool is_set = call.call.name == "collect_set";
  if (is_set && Holds(call[0]->type, kMap))
    throw call.call.Mismatch(call.arguments).As("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE");
  const Expr list = Listed(call, call[0], is_set);
  Expr all =
      call.Scalar("coalesce", {list, bound::ConstantOf(Literal(Literal::List()), list->type)});
  if (is_set) all = call.Scalar("array_distinct", {all});
  DataType type = all->type;
  type.children[0].nullable = false;
  return bound::Make(all->operation, all->operands, std::move(type));
}

Expr Concatenate(Summarizer& call) {
  Literal separator;
  if (call.arguments.size() > 1)
    separator = call.call.analyzer.Constant(bound::Cast(call[1], {kString}), "the separator");
  bound::Summary joined =
      bound::SummaryOf("string_agg",
                       {call.Scalar("_listagg", {call[0]}),
                        bound::Text(separator.is_null() ? "" : separator.bytes())},
                       {kString});
  joined.order = call.order;
  return call.Add(std::move(joined));
}

std::vector<Expr> Numbers(const Summarizer& call) {
  std::vector<Expr> numbers;
  for (const Expr& value : call.arguments) numbers.push_back(call.Scalar("_number", {value}));
  return numbers;
}

Expr Statistic(Summarizer& call) {
  const std::string& name = call.call.name;
  return call.Of(name == "std" ? "stddev" : name, Numbers(call),
                 {name == "regr_count" ? kLong : kDouble});
}

Expr Moment(Summarizer& call) {
  return call.Scalar('_' + call.call.name, {Listed(call, Numbers(call)[0])});
}

Expr Correlation(Summarizer& call) {
  return call.Scalar("_corr", {call.Of("corr", Numbers(call), {kDouble}),
                               call.Of("regr_count", Numbers(call), {kLong})});
}

Expr Quantile(Summarizer& call, const char* function, const Expr& value, const Expr& fraction) {
  const Expr fractions = call.Scalar("_percentile", {fraction});
  return call.Of(function, {value, fractions},
                 fractions->type.is_nested() ? ArrayOf(value->type) : value->type);
}

// Also as percentile_cont(fraction) WITHIN GROUP (ORDER BY value).
Expr Percentile(Summarizer& call) {
  if (!call.order.empty()) {
    if (call.order[0].descending)
      throw Unsupported("function {} is supported only in ascending order", call.call.name);
    call.arguments.insert(call.arguments.begin(), call.order[0].value);
  }
  if (call.arguments.size() != 2) throw call.call.Mismatch(call.arguments);
  return Quantile(call, call.call.name == "percentile_disc" ? "quantile_disc" : "quantile_cont",
                  call.Scalar("_number", {call[0]}), call[1]);
}

Expr GroupingBits(Summarizer& call) {
  bound::Summary bits =
      bound::SummaryOf("grouping", call.arguments, {call.call.name == "grouping" ? kByte : kLong});
  bits.result.type.nullable = false;
  if (call.is_window() || call.call.clauses.filter)
    throw Invalid("{} takes no clauses", call.call.name);
  return call.Add(std::move(bits));
}

// clang-format off
constexpr auto kForms = std::to_array<AggregateForm>({
    {"count", 1, kAnyCount, CountValues},
    {"count_if", 1, 1, CountIf},
    {"sum", 1, 1, Sum},
    {"avg mean", 1, 1, Average},
    {"min max", 1, 1, Extreme},
    {"min_by max_by", 2, 2, ExtremeBy},
    {"first first_value any_value last last_value", 1, 2, Pick, kOrder | kNullTreatment | kNoDistinct},
    {"mode", 1, 1, [](Summarizer& call) { return call.Of("mode", {call[0]}, call[0]->type); }, kNoDistinct},
    {"every bool_and any some bool_or", 1, 1, Quantified},
    {"bit_and bit_or bit_xor", 1, 1, Bitwise},
    {"collect_list array_agg collect_set", 1, 1, Collect, kOrder},
    {"listagg string_agg", 1, 2, Concatenate, kOrder},
    {"std stddev stddev_samp stddev_pop variance var_samp var_pop median", 1, 1, Statistic},
    {"covar_pop covar_samp regr_count", 2, 2, Statistic},
    {"skewness kurtosis", 1, 1, Moment},
    {"corr", 2, 2, Correlation, kNoDistinct},
    {"percentile", 2, 2, Percentile},
    {"percentile_cont percentile_disc", 1, 2, Percentile, kOrder},
    {"percentile_approx approx_percentile", 2, 3, [](Summarizer& call) { return Quantile(call, "quantile_disc", call.Scalar("_ranked", {call[0]}), call[1]); }},
    {"grouping", 1, 1, GroupingBits, kNoDistinct},
    {"grouping_id", 0, kAnyCount, GroupingBits, kNoDistinct},
});
// clang-format on

}  // namespace

std::span<const AggregateForm> AggregateForms() { return kForms; }

}  // namespace bergy::spark
