// df.stat, df.describe and df.summary.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/frames/steps.h"

namespace bergy::spark::frames {
namespace {

Expression Statistic(const std::string& name, const Expression& column) {
  const bool is_text = Of(column).value->type.kind == Kind::kString;
  const Expression number = is_text ? Cast(column, Kind::kDouble, true) : column;
  if (name == "mean" || name == "stddev") return plan::Function(name, {number});
  if (name == "count" || name == "min" || name == "max" || name == "approx_count_distinct")
    return plan::Function(name, {column});
  if (name == "count_distinct") {
    const auto distinct = std::make_shared<plan::Clauses>(plan::Clauses{.distinct = true});
    return {plan::Call{"count", distinct}, {column}};
  }
  const std::optional<double> percent =
      name.ends_with('%') ? ParseDouble(name.substr(0, name.size() - 1)) : std::nullopt;
  if (!percent) throw Invalid("there is no statistic {}", name).As("UNRECOGNIZED_STATISTIC");
  return Call("percentile_approx", number, Number(*percent / 100));
}

Expressions Numbers(Analyzer& analyzer, const Expressions& written, const Scope& scope) {
  Expressions numbers;
  for (const Expression& column : Chosen(analyzer, written, scope)) {
    const auto& [value, name] = Of(column);
    if (!value->type.is_numeric())
      throw Invalid("column {} must be a number, not {}", name, ToString(value->type));
    numbers.push_back(Cast(column, Kind::kDouble));
  }
  return numbers;
}

}  // namespace

Resolved Apply(Analyzer& analyzer, const plan::Summarize& step, Resolved input) {
  Expressions columns = Chosen(analyzer, step.columns, input.scope);
  std::erase_if(columns, [](const Expression& column) {
    const DataType& type = Of(column).value->type;
    return !type.is_numeric() && type.kind != Kind::kString;
  });
  Expressions cells = {Known(bound::Int(static_cast<int32_t>(step.statistics.size())))};
  for (const std::string& statistic : step.statistics) {
    cells.push_back(plan::TextOf(statistic));
    for (const Expression& column : columns)
      cells.push_back(Cast(Statistic(Lower(statistic), column), Kind::kString));
  }
  plan::Alias names{{"summary"}};
  for (const Expression& column : columns) names.names.push_back(Of(column).name);
  return Aggregate(analyzer, std::move(input),
                   {Expression{std::move(names), {plan::Function("stack", std::move(cells))}}});
}

// As in Spark, NULL counts as 0.
Resolved Apply(Analyzer& analyzer, const plan::Covariance& step, Resolved input) {
  Expressions pair = Numbers(analyzer, {step.x, step.y}, input.scope);
  for (Expression& each : pair) each = Call("coalesce", each, Number(0));
  const Expression covariance = plan::Function("covar_samp", pair);
  const Expression spreads = Call("*", Call("var_samp", pair[0]), Call("var_samp", pair[1]));
  const Expression result =
      step.is_correlation
          ? plan::Aliased(Call("coalesce", Call("try_divide", covariance, Call("sqrt", spreads)),
                               Number(std::numeric_limits<double>::quiet_NaN())),
                          "corr")
          : plan::Aliased(Call("coalesce", covariance, Number(0)), "cov");
  return Aggregate(analyzer, std::move(input), {result});
}

Resolved Apply(Analyzer& analyzer, const plan::Quantiles& step, Resolved input) {
  const auto doubles = [](Literal::List values) {
    return Known(bound::ConstantOf(Literal(std::move(values)), ArrayOf({Kind::kDouble})));
  };
  const Expression shares = doubles({step.probabilities.begin(), step.probabilities.end()});
  Expressions each;
  for (const Expression& number : Numbers(analyzer, step.columns, input.scope)) {
    const Expression known = Call("when", Call("not", Call("isnan", number)), number);
    each.push_back(Call("coalesce", Call("percentile_approx", known, shares), doubles({})));
  }
  return Aggregate(analyzer, std::move(input),
                   {plan::Aliased(plan::Function("array", std::move(each)), "approx_quantile")});
}

// Spark may add items that are not frequent. These are just the ones that are.
Resolved Apply(Analyzer& analyzer, const plan::FrequentItems& step, Resolved input) {
  if (!(step.support >= 1e-4 && step.support <= 1))
    throw Invalid("support must be from 0.0001 to 1, not {}", step.support);
  const auto rows = static_cast<double>(
      analyzer.env.RowsOf(bound::Grouped(input.rows, {}, {bound::CountRows()}))[0][0].integer());
  Expressions items;
  for (const Expression& column : Chosen(analyzer, step.columns, input.scope)) {
    const auto& [value, name] = Of(column);
    const bound::Query counts = bound::Grouped(input.rows, {value}, {bound::CountRows()});
    const Expr is_frequent =
        analyzer.Value(Call(">=", Known(counts.columns[1]), Number(rows * step.support)), {});
    Literal::List frequent;
    for (Literal::List& row :
         analyzer.env.RowsOf({bound::Where(counts.rows, is_frequent), {counts.columns[0]}}))
      frequent.push_back(std::move(row[0]));
    items.push_back(Known(bound::ConstantOf(Literal(std::move(frequent)), ArrayOf(value->type)),
                          name + "_freqItems"));
  }
  return Select(analyzer, analyzer.Resolve({plan::OneRow{}}), std::move(items));
}

}  // namespace bergy::spark::frames
