// What all aggregates and window functions share: their clauses, and where they may stand.

#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/aggregation.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/placement.h"
#include "spark/functions/function.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

struct Entry {
  const AggregateForm* form = nullptr;
  bool needs_window = false;
};

Entry Find(const std::string& name) {
  static const auto index = [] {
    std::unordered_map<std::string, Entry> all;
    for (const auto& [forms, needs_window] :
         {std::pair(AggregateForms(), false), {PercentileForms(), false}, {WindowForms(), true}}) {
      for (const AggregateForm& form : forms) {
        for (const std::string& each : Split(form.names, ' ')) all[each] = {&form, needs_window};
      }
    }
    return all;
  }();
  const auto found = index.find(name);
  return found == index.end() ? Entry() : found->second;
}

Expr Accumulate(Summarizer& call) { return call.Accumulated(call.call.name, call.arguments); }

// Runs `work`, which calls a part of the aggregate. If the types do not fit, the error names the
// whole.
template <typename Work>
auto AsPart(const Summarizer& whole, std::string_view part, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (part == whole.call.name || error.condition() != "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
      throw;
    std::vector<Expr> values = whole.arguments;
    for (const bound::SortKey& key : whole.order) values.push_back(key.value);
    throw whole.call.Mismatch(values);
  }
}

// Unlike Spark, it takes a window with no order: stored views have such.
void CheckWindow(const Invocation& call) {
  if (!call.clauses.window)
    throw Invalid("{} is a window function, so it needs OVER", call.name)
        .As("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE");
}

}  // namespace

Summarizer::Summarizer(const Invocation& invocation) : call(invocation) {
  Analyzer& analyzer = call.analyzer;
  const plan::Clauses& clauses = call.clauses;
  if (clauses.window && call.site.windows == nullptr) {
    throw Invalid("{} cannot contain window functions", call.site.clause)
        .As("UNSUPPORTED_EXPR_FOR_OPERATOR");
  }
  if (!clauses.window && analyzer.in_aggregate)
    throw Invalid("an aggregate cannot contain another").As("NESTED_AGGREGATE_FUNCTION");
  Site inner = call.site;
  inner.clause = clauses.window ? "a window function" : "an aggregate";
  inner.windows = nullptr;
  const size_t earlier_uses = analyzer.outer_uses.size();
  const Setting within(analyzer.in_aggregate, !clauses.window);
  for (const plan::Expression& argument : call.written)
    arguments.push_back(analyzer.Value(argument, inner));
  for (const plan::SortKey& key : clauses.order)
    order.push_back(AnalyzeSortKey(key, analyzer.Value(key.value, inner)));
  if (clauses.filter) filter_ = analyzer.Condition(*clauses.filter, inner);
  if (filter_ && filter_->is_random)
    throw Invalid("the FILTER of an aggregate cannot be random")
        .As("INVALID_AGGREGATE_FILTER.NON_DETERMINISTIC");
  if (clauses.window) {
    over_ = AnalyzeWindow(analyzer, *clauses.window, inner);
  } else {
    ChooseAggregation(earlier_uses);
  }
}

std::vector<Expr> Summarizer::Operands() const {
  std::vector<Expr> all = arguments;
  for (const bound::SortKey& key : order) all.push_back(key.value);
  if (filter_) all.push_back(filter_);
  return all;
}

// An aggregate of nothing but the columns of an outer query belongs to that query.
void Summarizer::ChooseAggregation(size_t earlier_uses) {
  Analyzer& analyzer = call.analyzer;
  const auto uses = std::span(analyzer.outer_uses).subspan(earlier_uses);
  bool has_own = false;
  for (const Expr& operand : Operands()) {
    bound::ForEachColumn(operand, [&](bound::ColumnId id) {
      has_own = has_own ||
                std::ranges::none_of(uses, [&](const auto& use) { return use.column.id == id; });
    });
  }
  if (!uses.empty() && (has_own || call.site.clause == "SELECT")) {
    RefuseLikeSpark(
        has_own
            ? BadSubquery(
                  "AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES",
                  "an aggregate of both a subquery's columns and an outer query's is not supported")
            : BadSubquery("CORRELATED_REFERENCE",
                          "an aggregate of an outer query's columns is not supported in a "
                          "subquery's select list"));
  }
  const Site* site = &call.site;
  if (!has_own && !uses.empty()) {
    outer_level_ = std::ranges::max(uses, {}, &Analyzer::OuterUse::level).level;
    site = analyzer.outer[*outer_level_];
    analyzer.outer_uses.resize(earlier_uses);
  }
  aggregation_ = site->aggregation;
  if (aggregation_ == nullptr) {
    throw Invalid("{} cannot contain aggregates", site->clause)
        .As(outer_level_ ? "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE"
            : site->clause == "WHERE" ? "INVALID_WHERE_CONDITION"
                                      : "UNSUPPORTED_EXPR_FOR_OPERATOR");
  }
  if (site->results == nullptr) return;
  for (const Expr& operand : Operands()) {
    bound::ForEachColumn(operand, [&](bound::ColumnId id) {
      const auto has = [&](const Scope& scope) {
        return std::ranges::any_of(scope.all(),
                                   [&](const Attribute& each) { return each.column.id == id; });
      };
      if (!has(*site->results) || has(*site->columns)) return;
      throw Invalid("an aggregate cannot use an alias of the select list")
          .As("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC");
    });
  }
}

void Summarizer::RequireWholePartition() const {
  using enum bound::FrameBound::Kind;
  if (!over_) return;
  const bool has_frame = NamedWindow(call.analyzer, *call.clauses.window).frame.has_value();
  if (over_->order.empty() &&
      (!has_frame || (over_->start.kind == kFirstRow && over_->end.kind == kLastRow)))
    return;
  RefuseLikeSpark(Invalid("the window of {} can have no ORDER BY and no frame", call.name)
                      .As("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC"));
}

Expr Summarizer::Scalar(std::string_view name, std::vector<Expr> values) const {
  return AsPart(*this, name, [&] { return call.analyzer.Call(name, std::move(values)); });
}

Expr Summarizer::Accumulated(std::string_view name, std::vector<Expr> values, Expr filter) {
  Analyzer& analyzer = call.analyzer;
  const auto [function, type] = AsPart(*this, name, [&] {
    return bound::BindCall(name, values, std::bind_front(&Analyzer::Evaluate, &analyzer));
  });
  for (Expr& value : std::span(values).subspan(1)) {
    if (value->is_constant) value = bound::ConstantOf(analyzer.Evaluate(value), value->type);
  }
  return Add(
      {bound::NewColumn(call.name, type), function.function, std::move(values), std::move(filter)});
}

Expr Summarizer::Of(std::string function, std::vector<Expr> values, const DataType& type) {
  return Add(bound::SummaryOf(std::move(function), std::move(values), type));
}

Expr Summarizer::Add(bound::Summary summary) {
  std::vector<Expr> filters;
  for (const Expr& each : {filter_, aggregation_ != nullptr ? aggregation_->filter : nullptr}) {
    if (each) filters.push_back(each);
  }
  // The engine would compute the arguments for the rows that are left out too, and that may fail.
  for (Expr& argument : summary.arguments) {
    if (!filters.empty() && !argument->operands.empty() && !argument->is_constant)
      argument = bound::Case({bound::And(filters), argument});
  }
  if (summary.filter) filters.push_back(summary.filter);
  if (!filters.empty()) summary.filter = bound::And(std::move(filters));
  summary.distinct = summary.distinct || call.clauses.distinct;
  summary.over = over_;
  summary.ForEachOperand([&](const Expr& operand) { RefuseParameters(call, operand); });
  if (over_) return bound::Ref(call.site.windows->emplace_back(std::move(summary)).result);
  Expr result = aggregation_->Add(std::move(summary));
  const bound::Reference& column = *result->If<bound::Reference>();
  if (outer_level_)
    call.analyzer.outer_uses.push_back({*outer_level_, {column.id, column.name, result->type}});
  return result;
}

bool IsAggregateOrWindow(const std::string& name) {
  if (Find(name).form != nullptr) return true;
  const Function* function = FindFunction(name);
  return function != nullptr && function->accumulate != nullptr;
}

Expr CallAggregate(const Invocation& call) {
  static constexpr AggregateForm kAccumulated{"", 0, kAnyCount, Accumulate};
  const Entry entry = Find(call.name);
  const AggregateForm& form = entry.form != nullptr ? *entry.form : kAccumulated;
  const plan::Clauses& clauses = call.clauses;
  call.RequireCount(form.least, form.most);
  if ((!clauses.order.empty() && (form.takes & AggregateForm::kOrder) == 0) ||
      (clauses.ignores_nulls && (form.takes & AggregateForm::kNullTreatment) == 0) ||
      (clauses.distinct &&
       (entry.needs_window || (form.takes & AggregateForm::kNoDistinct) != 0)) ||
      (clauses.filter && entry.needs_window)) {
    throw Unsupported("function {} is not supported with these clauses", call.name)
        .As("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX");
  }
  if (entry.needs_window) CheckWindow(call);
  Summarizer summarizer(call);
  return form.build(summarizer);
}

}  // namespace bergy::spark
