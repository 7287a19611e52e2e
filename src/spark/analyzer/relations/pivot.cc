#include <algorithm>
#include <set>

#include "base/text.h"
#include "spark/analyzer/aggregation.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/relations/relations.h"

namespace bergy::spark {
namespace {

using plan::Expression;

// The columns of `scope` that none of the values uses.
std::vector<Attribute> Unused(const Scope& scope, const std::vector<Expr>& values) {
  std::set<bound::ColumnId> used;
  for (const Expr& value : values)
    bound::ForEachColumn(value, [&](bound::ColumnId id) { used.insert(id); });
  std::vector<Attribute> rest;
  std::ranges::copy_if(scope.all(), std::back_inserter(rest), [&](const Attribute& each) {
    return each.role == Attribute::Role::kShown && !used.contains(each.column.id);
  });
  return rest;
}

std::string PivotName(Analyzer& analyzer, const Expression& written) {
  const auto* alias = written.If<plan::Alias>();
  return alias != nullptr ? alias->names[0] : ResultName(analyzer, written);
}

// One of the values after IN, and the name of its columns.
std::pair<Expr, std::string> PivotValue(Analyzer& analyzer, const Expression& written,
                                        const DataType& type) {
  const Expr given = analyzer.Value(written, {"PIVOT"});
  if (!given->is_constant)
    throw Invalid("the values of PIVOT must be constants").As("NON_LITERAL_PIVOT_VALUES");
  if (!CanCast(given->type, type) || (given->type.is_nested() && !type.is_nested())) {
    throw Invalid("a value of type {} does not match a column of type {}", ToString(given->type),
                  ToString(type))
        .As("PIVOT_VALUE_DATA_TYPE_MISMATCH");
  }
  if (written.If<plan::Alias>() != nullptr)
    return {bound::Cast(given, type), PivotName(analyzer, written)};
  const Literal text = analyzer.Evaluate(bound::Cast(given, {Kind::kString}));
  return {bound::Cast(given, type), text.is_null() ? "null" : text.bytes()};
}

// The aggregates of all rows, which show what columns they use, and what types they give.
std::vector<Expr> UsedByAggregates(Analyzer& analyzer, const plan::Pivot& node,
                                   const Resolved& input, bool& all_simple) {
  Aggregation trial;
  std::vector<Expr> results;
  for (const Expression& aggregate : node.aggregates) {
    const Expr& result = results.emplace_back(
        analyzer.Value(aggregate, {"PIVOT", &input.scope, nullptr, {}, &trial}));
    if (!trial.UsesResult(result))
      throw Invalid("PIVOT needs an aggregate here")

          .At(aggregate.offset);
    all_simple = all_simple && (result->type.is_numeric() || result->type.kind == Kind::kBoolean);
  }
  const bound::Rel all = trial.Apply(input.rows, input.scope, {});
  for (const Expr& result : results) trial.Lift(result);
  std::vector<Expr> used;
  for (bound::Summary call : all->If<bound::Aggregate>()->calls)
    call.ForEachOperand([&](const Expr& operand) { used.push_back(operand); });
  return used;
}

// The values that the rows have, in order.
std::vector<Expression> FoundValues(Analyzer& analyzer, const Resolved& input, const Expr& column) {
  constexpr int64_t kMostValues = 10'000;
  const bound::Query distinct = bound::Grouped(input.rows, {column}, {});
  const bound::Rel sorted = bound::Sorted(distinct.rows, {{bound::Ref(distinct.columns[0])}});
  std::vector<Expression> values;
  for (const Literal::List& row :
       analyzer.env.RowsOf({bound::First(sorted, kMostValues + 1), distinct.columns}))
    values.push_back({plan::Constant{row[0], column->type}});
  if (std::ssize(values) <= kMostValues) return values;
  throw Invalid("the pivot column has more than {} values", kMostValues)
      .WithHint("list those that you want");
}

// Adds the keys to the aggregation, and gives their columns.
Scope PivotKeys(Analyzer& analyzer, const plan::Pivot& node, const Scope& input,
                const std::vector<Expr>& used, Aggregation& aggregation,
                std::vector<bound::Item>& computed) {
  Scope keys;
  for (const Attribute& key : node.keys ? std::vector<Attribute>() : Unused(input, used)) {
    aggregation.AddKey(bound::Ref(key.column));
    keys.Add(key);
  }
  for (const Expression& written : node.keys.value_or(std::vector<Expression>())) {
    const Expr key = analyzer.Value(written, {"GROUP BY", &input});
    aggregation.AddKey(key);
    const bound::Column column = bound::NewColumn(PivotName(analyzer, written), key->type);
    if (const auto* own = key->If<bound::Reference>()) analyzer.frames.Follow(own->id, column.id);
    keys.Add({computed.emplace_back(column, key).column});
  }
  return keys;
}

}  // namespace

Resolved Analyze(Analyzer& analyzer, const plan::Pivot& node, Inputs inputs) {
  const Resolved input = analyzer.Resolve(inputs[0]);
  const Expr column = analyzer.Value(
      node.columns.size() == 1 ? node.columns[0]
                               : plan::Function("struct", node.columns, node.columns[0].offset),
      {"PIVOT", &input.scope});
  bool all_simple = true;
  std::vector<Expr> used = UsedByAggregates(analyzer, node, input, all_simple);
  used.push_back(column);
  Aggregation aggregation;
  bound::Project cells;
  Resolved result{nullptr, PivotKeys(analyzer, node, input.scope, used, aggregation, cells.items)};
  const size_t keys = cells.items.size();
  for (const Expression& written :
       node.values.empty() ? FoundValues(analyzer, input, column) : node.values) {
    const auto [value, name] =
        Placed(written.offset, [&] { return PivotValue(analyzer, written, column->type); });
    aggregation.filter = bound::Compare(bound::Operator::kSame, {column, value});
    for (const Expression& aggregate : node.aggregates) {
      Expr cell = analyzer.Value(aggregate, {"PIVOT", &input.scope, nullptr, {}, &aggregation});
      // For these types Spark gives NULL where there are no rows, even for a count.
      if (all_simple) {
        bound::Summary rows = bound::CountRows();
        rows.filter = aggregation.filter;
        cell = bound::Case({bound::Compare(bound::Operator::kGreater,
                                           {aggregation.Add(std::move(rows)), bound::Long(0)}),
                            cell});
      }
      const std::string full =
          node.aggregates.size() == 1 ? name : name + '_' + PivotName(analyzer, aggregate);
      result.scope.Add({cells.items.emplace_back(bound::NewColumn(full, cell->type), cell).column});
    }
  }
  const bound::Rel groups = aggregation.Apply(input.rows, input.scope, {});
  for (bound::Item& key : std::span(cells.items).first(keys))
    key.value = aggregation.Lift(key.value);
  result.rows = bound::MakeRelation(std::move(cells), {groups});
  return result;
}

Resolved Analyze(Analyzer& analyzer, const plan::Unpivot& node, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  std::vector<std::string> names = node.value_names;
  names.insert(names.begin(), node.label_name);
  std::vector<Expr> used;
  std::vector<Expr> rows;
  std::vector<DataType> types(names.size());
  for (const plan::Unpivot::Group& group : node.groups) {
    if (group.columns.size() != node.value_names.size())
      throw Invalid("each group of UNPIVOT must have {}",
                    Count(std::ssize(node.value_names), "column"))
          .As("UNPIVOT_VALUE_SIZE_MISMATCH");
    std::vector<std::string> labels;
    std::vector<Expr> row(1);
    for (const Expression& written : group.columns) {
      labels.push_back(ResultName(analyzer, written));
      const Expr& value = used.emplace_back(analyzer.Value(written, {"UNPIVOT", &input.scope}));
      DataType& common = types[row.size()];
      const std::optional<DataType> wider = Wider(common, value->type);
      if (!wider || (common.kind != Kind::kNull && value->type.kind != Kind::kNull &&
                     (common.kind == Kind::kString) != (value->type.kind == Kind::kString))) {
        throw Invalid("UNPIVOT cannot mix {} and {}", ToString(common), ToString(value->type))
            .As("UNPIVOT_VALUE_DATA_TYPE_MISMATCH");
      }
      common = *wider;
      row.push_back(value);
    }
    row[0] = bound::Text(group.label.value_or(Join(labels, "_")));
    rows.push_back(bound::Struct(names, std::move(row)));
  }
  const Expr array = analyzer.Call("array", std::move(rows));
  const bound::Column item = bound::NewColumn("row", array->type.children[0]);
  Resolved result{bound::MakeRelation(bound::Unnest{array, item}, {input.rows})};
  for (const Attribute& kept : Unused(input.scope, used)) result.scope.Add(kept);
  bound::Project fields;
  std::vector<Expr> present;
  for (size_t i = 0; i < names.size(); ++i) {
    const Expr field = bound::MemberOf(bound::Ref(item), i);
    result.scope.Add(
        {fields.items.emplace_back(bound::NewColumn(names[i], field->type), field).column});
    if (i > 0) present.push_back(bound::IsNotNull(field));
  }
  if (!node.keeps_nulls) result.rows = bound::Where(result.rows, bound::Or(std::move(present)));
  result.rows = bound::MakeRelation(std::move(fields), {result.rows});
  return result;
}

}  // namespace bergy::spark
