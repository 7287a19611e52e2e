// Turning columns into rows, and rows into columns.

#include <algorithm>

#include "spark/analyzer/frames/steps.h"

namespace bergy::spark::frames {

Resolved Apply(Analyzer& analyzer, const plan::Melt& step, Resolved input) {
  const auto chosen = [&](const Expressions& written) {
    return written.empty() ? written : Chosen(analyzer, written, input.scope);
  };
  Expressions items = chosen(step.keys);
  const size_t keys = items.size();
  Expressions values = step.values ? chosen(*step.values) : AllColumns(input.scope);
  std::erase_if(values, [&](const Expression& value) {
    return !step.values && std::ranges::any_of(items, [&](const Expression& key) {
      return bound::Same(Of(key).value, Of(value).value);
    });
  });
  if (values.empty())
    throw Invalid("unpivot needs a column of values").As("UNPIVOT_REQUIRES_VALUE_COLUMNS");
  // Under an alias each is a column of its own, even if it is a key too.
  for (const Expression& value : values) items.push_back(plan::Aliased(value, Of(value).name));
  Resolved narrow = Select(analyzer, std::move(input), std::move(items));
  plan::Unpivot unpivot{{step.value_name}, step.label_name, {}, true};
  for (const Expressions all = AllColumns(narrow.scope);
       const Expression& value : std::span(all).subspan(keys))
    unpivot.groups.push_back({{value}});
  return Then(analyzer, std::move(narrow), std::move(unpivot));
}

Resolved Apply(Analyzer& analyzer, const plan::Transpose& step, Resolved input) {
  constexpr int64_t kMostRows = 500;
  const Expressions all = AllColumns(input.scope);
  if (all.empty()) return input;
  const Expr index =
      Of(step.index ? Chosen(analyzer, {*step.index}, input.scope)[0] : all[0]).value;
  if (index->type.is_nested())
    throw Invalid("an index cannot be nested").As("TRANSPOSE_INVALID_INDEX_COLUMN");
  std::vector<bound::Column> others = input.scope.Shown();
  std::erase_if(others, [&](const bound::Column& column) { return Is(index, column); });
  DataType common;
  for (const bound::Column& column : others) {
    const std::optional<DataType> wider = Wider(common, column.type);
    if (!wider || (common.kind != Kind::kNull &&
                   (common.kind == Kind::kString) != (column.type.kind == Kind::kString))) {
      throw Invalid("transpose cannot mix {} and {}", ToString(common), ToString(column.type))
          .As("TRANSPOSE_NO_LEAST_COMMON_TYPE");
    }
    common = *wider;
  }
  common.nullable = true;
  std::vector<Expr> values = {bound::Cast(index, {Kind::kString})};
  for (const bound::Column& column : others)
    values.push_back(bound::Cast(bound::Ref(column), common));
  const bound::Rel sorted =
      bound::Sorted(bound::Where(input.rows, bound::IsNotNull(index)), {{index}});
  const std::vector<Literal::List> rows =
      analyzer.env.RowsOf(bound::Select(bound::First(sorted, kMostRows + 1), values));
  if (std::ssize(rows) > kMostRows)
    throw Invalid("transpose takes up to {} rows", kMostRows).As("TRANSPOSE_EXCEED_ROW_LIMIT");

  std::vector columns = {bound::NewColumn("key", {.kind = Kind::kString, .nullable = false})};
  for (const Literal::List& row : rows) columns.push_back(bound::NewColumn(row[0].bytes(), common));
  auto turned = std::make_shared<std::vector<Literal::List>>();
  for (const bound::Column& column : others) {
    Literal::List& cells = turned->emplace_back(1, Literal(column.name));
    for (const Literal::List& row : rows) cells.push_back(row[turned->size()]);
  }
  return {bound::MakeRelation(bound::Literals{columns, std::move(turned)}), Scope(columns)};
}

Resolved Apply(Analyzer& analyzer, const plan::Crosstab& step, Resolved input) {
  const auto label = [](const Expression& value) {
    return Call("coalesce", Cast(value, Kind::kString), plan::TextOf("null"));
  };
  Resolved counts = Then(analyzer, std::move(input),
                         plan::Pivot{{Call("count", Known(bound::Int(1)))},
                                     {label(step.columns)},
                                     {},
                                     Expressions{plan::Aliased(label(step.rows), step.corner)}});
  Expressions items = AllColumns(counts.scope);
  for (Expression& item : std::span(items).subspan(1))
    item = plan::Aliased(Call("coalesce", item, Known(bound::Long(0))), Of(item).name);
  return Select(analyzer, std::move(counts), std::move(items));
}

}  // namespace bergy::spark::frames
