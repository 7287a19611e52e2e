// What picks and orders rows, and leaves their columns alone.

#include <algorithm>
#include <set>

#include "spark/analyzer/aggregation.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/placement.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/analyzer/row_order.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

// After DISTINCT, only the select list's results are left. If `may_pick`, any other column is taken
// from one of the rows that have become one.
Expr AmongResults(const Expr& value, Resolved& input, bool may_pick) {
  const Selection& selection = *input.selection;
  const auto has = [](const Scope& scope, bound::ColumnId id) {
    return std::ranges::any_of(scope.all(),
                               [&](const Attribute& each) { return each.column.id == id; });
  };
  const auto is_lost = [&](bound::ColumnId id) {
    const bool is_result =
        selection.aggregation && selection.aggregation->UsesResult(bound::Ref({id}));
    return !has(input.scope, id) && (is_result || has(selection.input, id));
  };
  Expr found = InTermsOf(selection.items, value);
  bool loses = false;
  bound::ForEachColumn(found, [&](bound::ColumnId id) { loses = loses || is_lost(id); });
  if (!loses) return found;
  if (!may_pick || input.rows->If<bound::Aggregate>() == nullptr)
    throw NotFound("after SELECT DISTINCT, ORDER BY can use only the select list")
        .As("UNRESOLVED_COLUMN.WITH_SUGGESTION");
  bound::Aggregate distinct = *input.rows->If<bound::Aggregate>();
  Expr picked = bound::Ref(
      distinct.calls.emplace_back(bound::SummaryOf("first", {found}, found->type)).result);
  input.rows = bound::MakeRelation(std::move(distinct), input.rows->inputs);
  return picked;
}

void RefuseCovered(const Expr& key, const Aggregation& aggregation) {
  bool is_ungrouped = false;
  bound::ForEachColumn(
      key, [&](bound::ColumnId id) { is_ungrouped = is_ungrouped || aggregation.IsUngrouped(id); });
  const Expr ordinary = bound::Substitute(key, [](const Expr& part) {
    const auto* column = part->If<bound::Reference>();
    return column != nullptr && column->name == "grouping" ? bound::Null(part->type) : nullptr;
  });
  if (!is_ungrouped && !aggregation.UsesResult(ordinary)) return;
  RefuseLikeSpark(
      Invalid("here ORDER BY can use only the names of results, and the columns that are keys of "
              "GROUP BY")
          .WithHint("select the value with an alias, and order by that; Spark needs this beside a "
                    "window function, a generator, or a HAVING that uses what is not selected")
          .As(is_ungrouped ? "UNRESOLVED_COLUMN.WITH_SUGGESTION"
                           : "UNSUPPORTED_EXPR_FOR_OPERATOR"));
}

// Only an aggregating select list lends its subqueries to ORDER BY.
void RefuseSubqueries(const Expr& key, const Selection* selection) {
  const bool lends = key->has_subquery && selection != nullptr && selection->aggregation;
  ForEachSubquery(
      lends ? InTermsOf(selection->items, key) : key, [&](const bound::Subquery& subquery) {
        const bool is_scalar = subquery.kind == bound::Subquery::Kind::kScalar;
        if (is_scalar && subquery.outer.empty()) return;
        RefuseLikeSpark(
            BadSubquery(is_scalar ? "UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY"
                                  : "UNSUPPORTED_IN_EXISTS_SUBQUERY",
                        "IN, EXISTS and correlated subqueries are not supported in ORDER BY")
                .WithHint("select the value with an alias, and order by that"));
      });
}

// Above a select list, an expression may also use what that read, and add to its aggregates. If it
// has window functions, `input` gains those.
Expr ValueAbove(Analyzer& analyzer, const plan::Expression& written, Resolved& input, Site site,
                bool takes_windows) {
  const Selection* selection = input.selection.get();
  bound::Window window;
  site.columns = selection != nullptr ? &selection->input : &input.scope;
  if (selection != nullptr) {
    site.results = &input.scope;
    site.aggregation = selection->aggregation.get();
  }
  if (takes_windows) site.windows = &window.calls;
  const bool sorts = site.clause == "ORDER BY";
  const Checkpoint start(analyzer);
  Expr value = sorts ? analyzer.Value(written, site) : analyzer.Condition(written, site);
  const auto lift = [&](Expr& part) {
    if (sorts && site.aggregation != nullptr && selection->is_covered)
      RefuseCovered(part, *site.aggregation);
    if (site.aggregation != nullptr) part = site.aggregation->Lift(part);
    if (selection != nullptr && selection->is_distinct)
      part = AmongResults(part, input, in_stored_view && sorts && window.calls.empty());
  };
  Placed(written.offset, [&] {
    if (selection != nullptr && selection->unnests && !window.calls.empty()) throw BadUnnest();
    lift(value);
    for (bound::Summary& call : window.calls) call.ForEachOperand(lift);
    if (!sorts) return;
    start.RefuseOuterColumns("ORDER BY");
    RefuseSubqueries(value, selection);
  });
  input.rows = WithWindow(input.rows, std::move(window));
  return value;
}

// Nothing for NULL.
std::optional<int64_t> RowCount(Analyzer& analyzer, const plan::Expression& written,
                                const char* clause) {
  Expr value = analyzer.Value(written, {clause});
  const auto refuse = [&](const char* condition, const char* problem) {
    return Invalid("{} must be {}", clause, problem)
        .As(std::string("INVALID_LIMIT_LIKE_EXPRESSION.") + condition)
        .At(written.offset);
  };
  bool uses_row = false;
  bound::ForEachColumn(value, [&](bound::ColumnId /*id*/) { uses_row = true; });
  if (!value->is_constant && (uses_row || !in_stored_view))
    throw refuse("IS_UNFOLDABLE", "a constant");
  if (in_stored_view && value->type.kind == Kind::kNull) return std::nullopt;
  if (in_stored_view && value->type.is_floating())
    value = bound::Cast(analyzer.Call("rint", {value}), {Kind::kLong});
  if (!value->type.is_integral()) throw refuse("DATA_TYPE", "an integer");
  const Literal count = analyzer.Evaluate(value);
  if (count.is_null()) {
    RefuseLikeSpark(refuse("IS_NULL", "a number, and not NULL"));
    return std::nullopt;
  }
  if (count.integer() < 0) throw refuse("IS_NEGATIVE", "0 or more");
  return count.integer();
}

}  // namespace

Expr InTermsOf(const std::vector<bound::Item>& items, const Expr& value) {
  return bound::Substitute(value, [&](const Expr& part) -> Expr {
    const auto item = std::ranges::find_if(
        items, [&](const bound::Item& each) { return bound::Same(each.value, part); });
    return item == items.end() || part->is_constant ? nullptr : bound::Ref(item->column);
  });
}

Resolved Analyze(Analyzer& analyzer, const plan::Filter& node, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  const Site site = node.takes_windows
                        ? Site{"QUALIFY"}
                        : Site{.clause = "WHERE", .order = Site::Order::kResultsFirst};
  const Expr condition = ValueAbove(analyzer, node.condition, input, site, node.takes_windows);
  input.rows = bound::Where(input.rows, condition);
  return input;
}

Resolved Analyze(Analyzer& analyzer, const plan::Distinct& /*node*/, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  std::vector<bound::Column> keys = input.scope.Shown();
  RequireComparable(keys);
  std::set<bound::ColumnId> seen;
  std::erase_if(keys, [&](const bound::Column& key) { return !seen.insert(key.id).second; });
  input.rows = bound::MakeRelation(bound::Aggregate{std::move(keys)}, {input.rows});
  if (input.selection) {
    auto selection = std::make_shared<Selection>(*input.selection);
    selection->is_distinct = true;
    input.selection = std::move(selection);
  }
  return input;
}

Resolved Analyze(Analyzer& analyzer, const plan::Sort& node, Inputs inputs) {
  const Checkpoint start(analyzer);
  Resolved input = analyzer.Resolve(inputs[0]);
  start.RefuseRecurrence("below ORDER BY");
  const std::vector<bound::Column> columns = input.scope.Shown();
  std::vector<bound::SortKey> keys;
  for (const plan::SortKey& key : node.keys) {
    const auto* constant = key.value.If<plan::Constant>();
    if (constant != nullptr && constant->type.kind == Kind::kInt) {
      const int64_t place = constant->value.integer();
      if (place < 1 || place > std::ssize(columns)) {
        throw Invalid("ORDER BY {} is not in the select list, which has {} columns", place,
                      columns.size())
            .As("ORDER_BY_POS_OUT_OF_RANGE")
            .At(key.value.offset);
      }
      keys.push_back(AnalyzeSortKey(key, bound::Ref(columns[place - 1])));
    } else if (node.keys.size() == 1 && key.value.IsWord("all") &&
               input.scope.Find(key.value.If<plan::Column>()->parts).found.empty()) {
      for (const bound::Column& column : columns)
        keys.push_back(AnalyzeSortKey(key, bound::Ref(column)));
    } else {
      const Site site{.clause = "ORDER BY", .order = Site::Order::kResultsFirst};
      keys.push_back(AnalyzeSortKey(key, ValueAbove(analyzer, key.value, input, site, true)));
    }
  }
  input.rows = bound::Sorted(input.rows, std::move(keys));
  return input;
}

Resolved Analyze(Analyzer& analyzer, const plan::Limit& node, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  bound::Limit limit;
  if (node.count) limit.count = RowCount(analyzer, *node.count, "LIMIT");
  if (node.skipped) limit.skipped = RowCount(analyzer, *node.skipped, "OFFSET").value_or(0);
  if (limit.count || limit.skipped > 0) input.rows = bound::MakeRelation(limit, {input.rows});
  return input;
}

Resolved Analyze(Analyzer& analyzer, const plan::Sample& node, Inputs inputs) {
  if (!(node.fraction >= 0 && node.fraction <= 1))
    throw Invalid("a sample must be from 0 to 100 percent");
  Resolved input = analyzer.Resolve(inputs[0]);
  plan::Expression draw = plan::Function("rand", {});
  if (node.seed) draw.children.push_back({plan::Constant{*node.seed, {Kind::kLong}}});
  Expr chance = AnalyzeCall(analyzer, draw, {"TABLESAMPLE"});
  // As a column, it is drawn for every row whatever WHERE says.
  if (node.seed) chance = bound::Ref(bound::Compute(input.rows, chance));
  const Expr fraction = bound::ConstantOf(node.fraction, DataType{Kind::kDouble});
  const Expr is_drawn = bound::Compare(bound::Operator::kLess, {chance, fraction});
  return {bound::Where(input.rows, is_drawn), std::move(input.scope)};
}

}  // namespace bergy::spark
