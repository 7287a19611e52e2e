// mapInPandas, applyInPandas and their like.

#include <algorithm>

#include "spark/analyzer/frames/steps.h"
#include "spark/analyzer/functions/aggregates.h"
#include "spark/analyzer/placement.h"
#include "spark/analyzer/python/python.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

const plan::Clustered* AsClustered(const plan::Relation& relation) {
  const auto* step = relation.If<plan::Step>();
  return step != nullptr ? std::get_if<plan::Clustered>(&step->step->node) : nullptr;
}

// Then too a program may count on which rows are in one partition.
bool IsSortedOrCut(const plan::Relation& relation) {
  return relation.If<plan::Sort>() != nullptr || relation.If<plan::Limit>() != nullptr ||
         std::ranges::any_of(relation.inputs, IsSortedOrCut);
}

std::vector<Expr> KeysIn(Analyzer& analyzer, const frames::Expressions& written,
                         const Scope& scope) {
  std::vector<Expr> keys;
  if (written.empty()) return keys;
  for (const plan::Expression& key : frames::Chosen(analyzer, written, scope))
    keys.push_back(frames::Of(key).value);
  return keys;
}

// Rows that were just clustered are shared out by their keys. Where Spark would keep some other
// arrangement, one iterator takes them all.
Arranged AsPartitioned(Analyzer& analyzer, const plan::Relation& written, const Resolved& input) {
  if (!analyzer.env.has_clusters && !IsSortedOrCut(written)) return {input.rows};
  const auto* sort = written.If<plan::Sort>();
  const plan::Relation* below = sort != nullptr ? written.inputs.data() : &written;
  if (const auto* shares = below->If<plan::Repartition>(); shares != nullptr && shares->count > 1)
    below = below->inputs.data();
  const plan::Clustered* clustered = AsClustered(*below);
  if (clustered == nullptr) return InGroups(input.rows, {}, {});
  std::vector<bound::SortKey> order;
  for (const plan::SortKey& key : sort != nullptr ? sort->keys : std::vector<plan::SortKey>())
    order.push_back(AnalyzeSortKey(key, analyzer.Value(key.value, {"ORDER BY", &input.scope})));
  return InGroups(input.rows, KeysIn(analyzer, clustered->keys, input.scope), order);
}

// Each row has its keys, and then a struct for each side, of which the other's is NULL.
bound::Query BothSides(Analyzer& analyzer, const plan::PythonTransform& step,
                       const std::vector<Resolved>& sides) {
  std::array values = {KeysIn(analyzer, step.keys[0], sides[0].scope),
                       KeysIn(analyzer, step.keys[1], sides[1].scope)};
  if (values[0].size() != values[1].size())
    throw Invalid("the two sides of a cogroup must have as many keys");
  for (size_t i = 0; i < values[0].size(); ++i) {
    const DataType type = Widest({values[0][i]->type, values[1][i]->type});
    for (std::vector<Expr>& keys : values) keys[i] = bound::Cast(keys[i], AsNullable(type));
  }
  for (size_t side = 0; side < 2; ++side) {
    const Expr row = PythonRow(sides[side].scope.Shown());
    values[side].push_back(row);
    values[1 - side].push_back(bound::Null(AsNullable(row->type)));
  }
  bound::Query both = bound::UnionAll(
      {bound::Select(sides[0].rows, values[0]), bound::Select(sides[1].rows, values[1])});
  for (bound::Column& column : both.columns) column.type = AsNullable(column.type);
  return both;
}

bound::Query Transformed(Analyzer& analyzer, const plan::PythonTransform& step,
                         const plan::Relation& written, const std::vector<Resolved>& sides) {
  if (sides.size() == 2) {
    const bound::Query both = BothSides(analyzer, step, sides);
    const std::vector<Expr> all = bound::Refs(both.columns);
    return PythonRows(step.function, InGroups(both.rows, {all.begin(), all.end() - 2}, {}),
                      {all.end() - 2, all.end()}, {});
  }
  const Resolved& input = sides[0];
  const Arranged rows = step.keys.empty()
                            ? AsPartitioned(analyzer, written, input)
                            : InGroups(input.rows, KeysIn(analyzer, step.keys[0], input.scope), {});
  return PythonRows(step.function, rows, {PythonRow(input.scope.Shown())}, {});
}

}  // namespace

Resolved frames::Apply(Analyzer& analyzer, const plan::PythonTransform& step, Inputs inputs) {
  const Checkpoint start(analyzer);
  std::vector<Resolved> sides;
  for (const plan::Relation& input : inputs) sides.push_back(analyzer.Resolve(input));
  const bound::Query rows = Transformed(analyzer, step, inputs[0], sides);
  start.RefuseOuterColumns("the input of a Python function");
  return {rows.rows, Scope(rows.columns)};
}

}  // namespace bergy::spark
