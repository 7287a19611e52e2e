#include "spark/analyzer/functions/aggregates.h"

#include <array>

#include "spark/types/rounding.h"
#include "spark/types/stored_view.h"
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
  for (size_t i = 0; i < call.arguments.size(); ++i) names.push_back(std::to_string(i));
  const auto if_whole = [](const Expr& row) {
    std::vector<Expr> tests;
    for (size_t i = 0; i < row->type.children.size(); ++i)
      tests.push_back(bound::IsNotNull(bound::MemberOf(row, i)));
    return bound::Case({bound::And(tests), row});
  };
  return Counted(call, {call.call.analyzer.Once(bound::Struct(names, call.arguments), if_whole)});
}

Expr Truth(const Summarizer& call) {
  if (call[0]->type.kind == kString) return bound::Cast(call[0], {kBoolean});
  return bound::AsCondition(call[0]);
}

Expr CountIf(Summarizer& call) {
  return call.Scalar("coalesce", {call.Of("count_if", {Truth(call)}, {kLong}), bound::Long(0)});
}

// A timestamp counts as its seconds.
Expr Summand(const Summarizer& call, const Expr& value) {
  return value->type.kind == kInstant ? bound::Cast(value, {kDouble})
                                      : call.Scalar("_summand", {value});
}

// The exact sum and the count of some numbers.
struct Total {
  Expr sum;
  Expr count;
};

// The engine's two aggregates would each draw a random value, and its sum fails if it overflows.
Total TotalOf(Summarizer& call, const Expr& number, bool is_exact, const Expr& filter = nullptr) {
  const bool is_wide = number->type.kind == kDecimal && number->type.precision > kLongDigits;
  if (number->is_random || (is_wide && call.call.name.starts_with("try_"))) {
    const Expr both = call.Accumulated("_total", {number}, filter);
    return {bound::MemberOf(both, 0), bound::MemberOf(both, 1)};
  }
  const DataType type = is_exact ? DecimalOf(kMostDigits, number->type.scale) : DataType{kDouble};
  bound::Summary sum = bound::SummaryOf(is_wide ? "bergy_wide_sum" : "sum", {number}, type);
  bound::Summary count = bound::SummaryOf("count", {number}, {kLong});
  sum.filter = count.filter = filter;
  return {call.Add(std::move(sum)), call.Add(std::move(count))};
}

Expr Sum(Summarizer& call) {
  const Expr number = Summand(call, call[0]);
  const bool is_exact = !number->type.is_floating();
  return call.Scalar(is_exact && call.call.name == "try_sum" ? "_try_sum" : "_sum",
                     {TotalOf(call, number, is_exact).sum, bound::Null(call[0]->type)});
}

Expr Mean(Summarizer& call, const Expr& value, const Expr& filter = nullptr) {
  const bool is_exact = value->type.kind == kDecimal || value->type.is_interval();
  const auto [sum, count] = TotalOf(call, Summand(call, value), is_exact, filter);
  return call.Scalar(is_exact && call.call.name == "try_avg" ? "_try_avg" : "_avg",
                     {sum, count, bound::Null(value->type)});
}

// Of x or of y, in the rows that have both.
Expr MeanOfPairs(Summarizer& call) {
  const size_t taken = call.call.name == "regr_avgx" ? 1 : 0;
  if (call[taken]->type.is_interval()) throw call.call.Mismatch(call.arguments);
  return Mean(call, call[taken], bound::IsNotNull(call.Scalar("_number", {call[1 - taken]})));
}

// The values that are not NULL. If there are none, it is empty or NULL.
Expr Listed(Summarizer& call, const Expr& value, bool distinct = false) {
  bound::Summary list = bound::SummaryOf("list", {value}, ArrayOf(value->type));
  list.order = call.order;
  list.distinct = distinct;
  // A filter would draw the value again.
  if (value->is_random) return call.Scalar("array_compact", {call.Add(std::move(list))});
  list.filter = bound::IsNotNull(value);
  return call.Add(std::move(list));
}

const Expr& Ordered(const Summarizer& call, size_t i) {
  const DataType& type = call[i]->type;
  const bool has_no_order = !in_stored_view && (Holds(type, kMap) || Holds(type, kVariant));
  if (!has_no_order && !Holds(type, kCalendar)) return call[i];
  throw call.call.Mismatch(call.arguments).As("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE");
}

Expr Extreme(Summarizer& call) {
  // The engine is given a nested value twice, once as the key to compare.
  if (call[0]->is_random && call[0]->type.is_nested())
    return call.Scalar("array_" + call.call.name, {Listed(call, Ordered(call, 0))});
  return call.Of(call.call.name, {Ordered(call, 0)}, call[0]->type);
}

Expr ExtremeBy(Summarizer& call) {
  // The engine would cast a key of any other type to one of these, and lose digits.
  const Expr& key = Ordered(call, 1);
  const Kind kind = key->type.kind;
  const bool is_native = kind == kInt || kind == kLong || kind == kDouble || kind == kString ||
                         kind == kDate || kind == kLocal || kind == kInstant;
  return call.Of(call.call.name == "min_by" ? "arg_min_null" : "arg_max_null",
                 {call[0], is_native ? key : call.Scalar("_order", {key})}, call[0]->type);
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
  if (skips && !is_by_frame && call[0]->is_random)
    return call.Scalar("try_element_at",
                       {Listed(call, call[0]), bound::Int(end == "last" ? -1 : 1)});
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

Expr Multiplied(Summarizer& call) {
  if (!CanCoerce(call[0]->type, {kDouble})) throw call.call.Mismatch(call.arguments);
  return call.Of("product", {bound::Cast(call[0], {kDouble})}, {kDouble});
}

Expr Collect(Summarizer& call) {
  const bool is_set = call.call.name == "collect_set";
  if (is_set && Holds(call[0]->type, kMap))
    RefuseLikeSpark(
        call.call.Mismatch(call.arguments).As("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE"));
  const Expr list = Listed(call, call[0], is_set);
  Expr all =
      call.Scalar("coalesce", {list, bound::ConstantOf(Literal(Literal::List()), list->type)});
  if (is_set) all = call.Scalar("array_distinct", {all});
  DataType type = all->type;
  type.children[0].nullable = false;
  return bound::Make(all->operation, all->operands, std::move(type));
}

Expr Concatenate(Summarizer& call) {
  if (!call.order.empty()) call.RequireWholePartition();
  const auto is_value = [&](const bound::SortKey& key) { return bound::Same(key.value, call[0]); };
  const bool distinct = call.call.clauses.distinct;
  if (distinct && !std::ranges::all_of(call.order, is_value))
    throw Invalid("with DISTINCT, {} can be ordered only by its values", call.call.name)
        .As("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT");
  const DataType type{call[0]->type.kind == kBinary ? kBinary : kString};
  Literal separator;
  if (call.arguments.size() > 1) {
    if (call[1]->type.kind != kNull && (call[1]->type.kind == kBinary) != (type.kind == kBinary))
      throw call.call.Mismatch(call.arguments).As("DATATYPE_MISMATCH.DATA_DIFF_TYPES");
    separator = call.call.analyzer.Constant(bound::Cast(call[1], type), "the separator");
  }
  const Expr between = bound::ConstantOf(separator.is_null() ? "" : separator.bytes(), type);
  if (type.kind == kBinary) return call.Scalar("_join_bytes", {Listed(call, call[0]), between});
  const Expr text = call.Scalar("_listagg", {call[0]});
  // The engine orders distinct values only by themselves, and so not by what they were cast from.
  if (distinct && !call.order.empty()) {
    const Expr texts = bound::Cast(Listed(call, call[0]), ArrayOf(type));
    return call.Scalar("array_join", {texts, between});
  }
  bound::Summary joined = bound::SummaryOf("string_agg", {text, between}, type);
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

Expr GroupingBits(Summarizer& call) {
  bound::Summary bits =
      bound::SummaryOf("grouping", call.arguments, {call.call.name == "grouping" ? kByte : kLong});
  bits.result.type.nullable = false;
  if (call.is_window() || call.call.clauses.filter)
    throw Invalid("{} takes no clauses", call.call.name);
  return call.Add(std::move(bits));
}

// clang-format off
constexpr auto kAggregateForms = std::to_array<AggregateForm>({
    {"count", 1, kAnyCount, CountValues},
    {"count_if", 1, 1, CountIf},
    {"sum try_sum", 1, 1, Sum},
    {"avg mean try_avg", 1, 1, [](Summarizer& call) { return Mean(call, call[0]); }},
    {"regr_avgx regr_avgy", 2, 2, MeanOfPairs},
    {"min max", 1, 1, Extreme},
    {"min_by max_by", 2, 2, ExtremeBy},
    {"first first_value any_value last last_value", 1, 2, Pick, kOrder | kNullTreatment | kNoDistinct},
    {"every bool_and any some bool_or", 1, 1, Quantified},
    {"bit_and bit_or bit_xor", 1, 1, Bitwise},
    {"product", 1, 1, Multiplied},
    {"collect_list array_agg collect_set", 1, 1, Collect, kOrder},
    {"listagg string_agg", 1, 2, Concatenate, kOrder},
    {"std stddev stddev_samp stddev_pop variance var_samp var_pop", 1, 1, Statistic},
    {"covar_pop covar_samp regr_count", 2, 2, Statistic},
    {"grouping", 1, 1, GroupingBits, kNoDistinct},
    {"grouping_id", 0, kAnyCount, GroupingBits, kNoDistinct},
});
// clang-format on

}  // namespace

std::span<const AggregateForm> AggregateForms() { return kAggregateForms; }

}  // namespace bergy::spark
