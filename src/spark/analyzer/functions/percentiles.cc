// The aggregates that pick from the distribution of their values, some of which are written as
// f(...) WITHIN GROUP (ORDER BY value).

#include <array>

#include "spark/analyzer/functions/aggregates.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// The one key of WITHIN GROUP.
const bound::SortKey& KeyOf(const Summarizer& call) {
  if (call.order.size() == 1) return call.order[0];
  throw Invalid("{} needs WITHIN GROUP (ORDER BY ...), with one key", call.call.name)
      .As(call.order.empty() ? "INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING"
                             : "INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS");
}

void RefuseDistinct(const Summarizer& call) {
  if (call.call.clauses.distinct)
    throw Invalid("{} takes no DISTINCT", call.call.name)
        .As("INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED");
}

// An order decides between values that come equally often. So does a second argument of true, which
// asks for the least.
Expr Mode(Summarizer& call) {
  RefuseDistinct(call);
  if (call.arguments.empty())
    return call.Accumulated("_mode", {KeyOf(call).value, bound::Boolean(KeyOf(call).descending)});
  if (!call.order.empty())
    throw Invalid("mode takes either arguments or WITHIN GROUP")
        .As("INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS");
  if (call.arguments.size() == 2) {
    const Literal takes_least = call.call.analyzer.Constant(call[1], "argument 2 of mode");
    if (takes_least.If<bool>() == nullptr) throw call.call.Mismatch(call.arguments);
    if (takes_least.boolean()) return call.Accumulated("_mode", {call[0], bound::Boolean(false)});
  }
  return call.Of("mode", {call[0]}, call[0]->type);
}

// `find` takes the values as doubles, and gives a double or an array of them.
Expr AsDoubles(const Summarizer& call, const Expr& value, bool descending,
               const std::function<Expr(const Expr&)>& find) {
  const bool is_interval = value->type.kind == kMonths || value->type.kind == kDuration;
  const auto mirrored = [&](const Expr& number) {
    return descending ? call.Scalar("-", {bound::ConstantOf(0.0, DataType{kDouble}), number})
                      : number;
  };
  const Expr found = find(
      mirrored(call.Scalar("_number", {is_interval ? call.Scalar("_summand", {value}) : value})));
  const auto restored = [&](const Expr& number, const Expr& /*place*/) {
    return is_interval ? call.Scalar("_interval", {mirrored(number), bound::Null(value->type)})
                       : mirrored(number);
  };
  if (!found->type.is_nested()) return restored(found, nullptr);
  return is_interval || descending
             ? bound::MapItems(found, call.call.analyzer.lambdas.size(), restored)
             : found;
}

Expr Quantile(Summarizer& call, const char* function, const Expr& value, const Expr& fraction) {
  const Expr fractions = call.Scalar("_fractions", {fraction});
  return call.Of(function, {value, fractions},
                 fractions->type.is_nested() ? ArrayOf(value->type) : value->type);
}

Expr Median(Summarizer& call) {
  call.RequireWholePartition();
  return AsDoubles(call, call[0], false,
                   [&](const Expr& number) { return call.Of("median", {number}, {kDouble}); });
}

// A third argument says how many rows each stands for.
Expr Percentile(Summarizer& call) {
  return AsDoubles(call, call[0], false, [&](const Expr& number) {
    if (call.arguments.size() == 2) return Quantile(call, "quantile_cont", number, call[1]);
    return call.Accumulated("_percentile", {number, call[2], call.Scalar("_fractions", {call[1]})});
  });
}

Expr PercentileWithinGroup(Summarizer& call) {
  const bool has_value = in_stored_view && call.arguments.size() == 2 && call.order.empty();
  if (!has_value) {
    call.call.RequireCount(1, 1);
    RefuseDistinct(call);
  }
  const bound::SortKey key = has_value ? bound::SortKey{call[0]} : KeyOf(call);
  call.RequireWholePartition();
  const char* function = call.call.name == "percentile_disc" ? "quantile_disc" : "quantile_cont";
  return AsDoubles(call, key.value, key.descending, [&](const Expr& number) {
    return Quantile(call, function, number, call.arguments.back());
  });
}

// It is exact, so any accuracy is met.
Expr ApproximatePercentile(Summarizer& call) {
  if (call.arguments.size() == 3 && !in_stored_view) {
    if (!call[2]->type.is_integral()) throw call.call.Mismatch(call.arguments);
    const Literal accuracy = call.call.analyzer.Constant(call[2], "the accuracy");
    if (accuracy < Literal(1) || accuracy > Literal(INT32_MAX))
      throw Invalid("the accuracy must be from 1 to {}", INT32_MAX)
          .As("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE");
  }
  return Quantile(call, "quantile_disc", call.Scalar("_ranked", {call[0]}), call[1]);
}

constexpr auto kPercentileForms = std::to_array<AggregateForm>({
    {"mode", 0, 2, Mode, AggregateForm::kOrder},
    {"median", 1, 1, Median},
    {"percentile", 2, 3, Percentile},
    {"percentile_cont percentile_disc", 1, 2, PercentileWithinGroup, AggregateForm::kOrder},
    {"percentile_approx approx_percentile", 2, 3, ApproximatePercentile},
});

}  // namespace

std::span<const AggregateForm> PercentileForms() { return kPercentileForms; }

}  // namespace bergy::spark
