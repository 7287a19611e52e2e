// Steps that pick, keep or watch rows, and leave their columns alone.

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "spark/analyzer/frames/steps.h"
#include "spark/analyzer/row_order.h"
#include "spark/types/table_types.h"

namespace bergy::spark::frames {
namespace {

// As a column, it is drawn once for every row, whatever filters come later.
Expression Drawn(Analyzer& analyzer, Resolved& input, std::optional<int64_t> seed) {
  const Expression draw = seed ? Call("rand", Known(bound::Long(*seed))) : Call("rand");
  return Known(bound::Compute(input.rows, analyzer.Value(draw, {"a sample"})));
}

// The chance that a count with this mean is at most 0, 1, 2 and so on, by Poisson's distribution.
Expr ChancesOfCounts(double mean) {
  Literal::List chances;
  double sum = 0;
  for (int count = 0; count < mean + 10 * std::sqrt(mean) + 10; ++count) {
    sum += std::exp(count * std::log(mean) - mean - std::lgamma(count + 1));
    chances.emplace_back(sum);
  }
  return bound::ConstantOf(Literal(std::move(chances)), ArrayOf({Kind::kDouble}));
}

Resolved Filtered(Analyzer& analyzer, Resolved input, const Expression& condition) {
  input.rows = bound::Where(input.rows, analyzer.Condition(condition, {"WHERE", &input.scope}));
  return {input.rows, std::move(input.scope)};
}

// The scope's shown columns, for rows that have no others but maybe the keys of joins.
Scope OnlyShown(const Scope& scope, bool has_keys = false) {
  Scope shown;
  for (const Attribute& each : scope.all()) {
    if (each.role == Attribute::Role::kShown ||
        (has_keys && each.role == Attribute::Role::kJoinKey))
      shown.Add(each);
  }
  return shown;
}

// Of sorted rows, the first with each value of the keys.
Resolved FirstOfEach(const std::set<bound::ColumnId>& keys, Resolved input) {
  std::vector<bound::Column> columns = input.scope.Shown();
  std::erase_if(columns, [&](const bound::Column& column) { return !keys.contains(column.id); });
  RequireComparable(columns);
  bound::Summary number = bound::SummaryOf("row_number", {}, {Kind::kLong});
  number.over = bound::Over{bound::Refs(columns)};
  const Expr is_first = bound::Equal(bound::Ref(number.result), bound::Long(1));
  return {bound::Where(WithWindow(input.rows, {{number}}), is_first), std::move(input.scope)};
}

// The same bound::External with columns of its own, since a query may read it twice.
bound::Query Again(const bound::Query& stored) {
  bound::External rows = *stored.rows->If<bound::External>();
  rows.columns = bound::Copies(std::move(rows.columns));
  return {bound::MakeRelation(rows), rows.columns};
}

}  // namespace

Resolved Apply(Analyzer& /*analyzer*/, const plan::LocalRows& step, const Resolved& /*input*/) {
  const DataType& schema = step.schema;
  if (!step.stored.rows) {
    std::vector<bound::Column> columns;
    for (const DataType& type : schema.children)
      columns.push_back(bound::NewColumn(schema.names[columns.size()], type));
    const bound::Literals none{columns, std::make_shared<std::vector<Literal::List>>()};
    return {bound::MakeRelation(none), Scope(columns)};
  }
  bound::Query rows = Again(step.stored);
  std::vector<Expr> values;
  for (const DataType& type : schema.children)
    values.push_back(bound::Cast(bound::Ref(rows.columns.at(values.size())), AsNullable(type)));
  rows = bound::Select(rows.rows, values);
  for (size_t i = 0; i < values.size(); ++i)
    rows.columns[i] = {rows.columns[i].id, schema.names[i], schema.children[i]};
  return {rows.rows, Scope(rows.columns)};
}

Resolved Apply(Analyzer& analyzer, const plan::AsOfJoin& step, Resolved left, Resolved right) {
  using enum plan::AsOfJoin::Direction;
  const Expression from = Chosen(analyzer, {step.left_time}, left.scope)[0];
  const Expression to = Chosen(analyzer, {step.right_time}, right.scope)[0];
  const auto gap = [&](bool is_forward) {
    return is_forward ? Call("-", to, from) : Call("-", from, to);
  };
  const Expression distance = step.direction == kNearest ? Call("greatest", gap(true), gap(false))
                                                         : gap(step.direction == kForward);
  Expressions tests;
  if (step.join.condition) tests.push_back(*step.join.condition);
  for (const plan::Name& key : step.join.keys) {
    const Expressions name = {Expression{plan::Column{key.parts}}};
    tests.push_back(
        Call("=", Chosen(analyzer, name, left.scope)[0], Chosen(analyzer, name, right.scope)[0]));
  }
  const char* const is_before = step.takes_equal ? "<=" : "<";
  if (step.direction == kBackward) tests.push_back(Call(is_before, to, from));
  if (step.direction == kForward) tests.push_back(Call(is_before, from, to));
  if (step.direction == kNearest && !step.takes_equal) tests.push_back(Call("!=", from, to));
  if (step.tolerance) tests.push_back(Call(is_before, distance, *step.tolerance));
  tests.push_back(Call("isnotnull", distance));
  Scope both = left.scope;
  right.scope.AllowNulls();
  both.Append(right.scope);
  const Site site{"ON", &both};
  const bound::Rel matches =
      bound::Where(right.rows, analyzer.Condition(plan::Operator("and", std::move(tests)), site));
  const bound::Rel nearest =
      bound::First(bound::Sorted(matches, {{analyzer.Value(distance, site)}, {Of(to).value}}), 1);
  const auto kind = static_cast<bound::Join::Kind>(step.join.kind);
  return {bound::MakeRelation(bound::Join{kind, nullptr, true}, {left.rows, nearest}), both};
}

Resolved Apply(Analyzer& analyzer, const plan::Deduplicate& step, Resolved input) {
  const Scope shown = OnlyShown(input.scope);
  std::set<bound::ColumnId> keys;
  for (const std::string& name : step.keys) {
    const Scope::Matches matches = shown.Find({&name, 1});
    if (matches.found.empty()) throw NotFound("column {} does not exist", name);
    for (const Attribute* each : matches.found) keys.insert(each->column.id);
  }
  if (!keys.empty() && !OrderOf(*input.rows).empty()) return FirstOfEach(keys, std::move(input));
  bound::Aggregate groups;
  Resolved distinct;
  std::set<bound::ColumnId> seen;
  for (Attribute each : shown.all()) {
    bound::Column& column = each.column;
    if (keys.empty() || keys.contains(column.id)) {
      if (seen.insert(column.id).second) groups.keys.push_back(column);
    } else {
      const bound::Summary& first =
          groups.calls.emplace_back(bound::SummaryOf("first", {bound::Ref(column)}, column.type));
      analyzer.frames.Follow(std::exchange(column.id, first.result.id), first.result.id);
    }
    distinct.scope.Add(std::move(each));
  }
  RequireComparable(groups.keys);
  distinct.rows = groups.keys.empty() ? bound::First(input.rows, 1)
                                      : bound::MakeRelation(std::move(groups), {input.rows});
  return distinct;
}

Resolved Apply(Analyzer& /*analyzer*/, const plan::Tail& step, Resolved input) {
  if (step.count < 0)
    throw Invalid("tail must be 0 or more").As("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE");
  bound::Summary number = bound::SummaryOf("row_number", {}, {Kind::kLong});
  number.over.emplace();
  const Expr place = bound::Ref(number.result);
  const bound::Rel numbered = bound::MakeRelation(bound::Window{{number}}, {input.rows});
  const bound::Rel last = bound::First(bound::Sorted(numbered, {{place, true}}), step.count);
  return {bound::Sorted(last, {{place}}), std::move(input.scope)};
}

Resolved Apply(Analyzer& analyzer, const plan::Draw& step, Resolved input) {
  constexpr double kMostRepeats = 10'000;
  const double fraction = step.to - step.from;
  const double most = step.repeats ? kMostRepeats : 1;
  if (!(fraction >= 0 && fraction <= most + 1e-6))
    throw Invalid("a sample's fraction must be from 0 to {}, not {}", most, fraction);
  std::vector<bound::SortKey> order;
  for (const bound::Column& column : input.scope.Shown()) {
    if (step.sorts_first && !Holds(column.type, Kind::kMap) && !Holds(column.type, Kind::kVariant))
      order.push_back({bound::Ref(column)});
  }
  // Without the limit, the engine could drop the sort.
  if (!order.empty()) input.rows = bound::First(bound::Sorted(input.rows, order), INT64_MAX);
  const Expression draw = Drawn(analyzer, input, step.seed);
  if (!step.repeats || fraction == 0) {
    return Filtered(
        analyzer, std::move(input),
        Call("and", Call(">=", draw, Number(step.from)), Call("<", draw, Number(step.to))));
  }
  const Expr copies =
      bound::FilterItems(ChancesOfCounts(fraction), 0, [&](const Expr& chance, const Expr&) {
        return bound::Compare(bound::Operator::kLess, {chance, Of(draw).value});
      });
  const bound::Unnest each{copies, bound::NewColumn("copy", {Kind::kDouble})};
  return {bound::MakeRelation(each, {input.rows}), std::move(input.scope)};
}

Resolved Apply(Analyzer& analyzer, const plan::DrawByKey& step, Resolved input) {
  Expressions parts;
  for (const auto& [value, fraction] : step.fractions) {
    if (!(fraction >= 0 && fraction <= 1))
      throw Invalid("a sample's fraction must be from 0 to 1, not {}", fraction);
    parts.push_back(Call("<=>", step.key, value));
    parts.push_back(Number(fraction));
  }
  const Expression fraction = parts.empty() ? Number(0) : plan::Operator("when", std::move(parts));
  const Expression draw = Drawn(analyzer, input, step.seed);
  return Filtered(analyzer, std::move(input), Call("<", draw, fraction));
}

Resolved Apply(Analyzer& analyzer, const plan::Clustered& step, Resolved input) {
  Chosen(analyzer, step.keys, input.scope);
  analyzer.env.has_clusters = true;
  return input;
}

Resolved Apply(Analyzer& analyzer, const plan::Kept& step, Inputs inputs) {
  const std::vector<std::string>& all_sources = analyzer.env.sources;
  const auto earlier = std::ssize(all_sources);
  Resolved input = analyzer.Resolve(inputs[0]);
  std::vector<std::string> sources(all_sources.begin() + earlier, all_sources.end());
  plan::KeptRows& kept = *step.rows;
  const Scope shown = OnlyShown(input.scope, true);
  std::vector<bound::Column> columns;
  for (const Attribute& each : shown.all()) columns.push_back(each.column);
  const auto is_like = [&](const bound::Query& rows) {
    return rows.columns.size() > columns.size() &&
           std::ranges::equal(columns, std::span(rows.columns).first(columns.size()),
                              [](const bound::Column& a, const bound::Column& b) {
                                return a.name == b.name && a.type == b.type;
                              });
  };
  if (!kept.is_wanted) return input;
  if (!kept.rows || !is_like(*kept.rows) || kept.sources != sources) {
    kept.rows = analyzer.env.Keep({input.rows, columns});
    kept.sources = std::move(sources);
  }
  if (!kept.rows) return input;
  const bound::Query rows = Again(*kept.rows);
  Resolved result{rows.rows};
  if (!OrderOf(*input.rows).empty())
    result.rows = bound::Sorted(rows.rows, {{bound::Ref(rows.columns.back())}});
  for (Attribute each : shown.all()) {
    const bound::ColumnId id = rows.columns[result.scope.all().size()].id;
    analyzer.frames.Follow(std::exchange(each.column.id, id), id);
    result.scope.Add(std::move(each));
  }
  return result;
}

Resolved Apply(Analyzer& analyzer, const plan::Observe& step, Resolved input) {
  analyzer.env.Observe(step.name, step.frame, Aggregate(analyzer, input, step.metrics).query());
  return {input.rows, std::move(input.scope)};
}

}  // namespace bergy::spark::frames
