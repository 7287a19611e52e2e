// df.na. To these, NaN is missing too.

#include <algorithm>

#include "spark/analyzer/frames/steps.h"

namespace bergy::spark::frames {
namespace {

Expression WithoutNan(const Expression& known) {
  if (!Of(known).value->type.is_floating()) return known;
  return Call("when", Call("not", Call("isnan", known)), known);
}

// Whether a value of the one type is for columns of the other.
bool IsFor(const DataType& value, const DataType& column) {
  return value.kind == column.kind || (value.is_numeric() && column.is_numeric());
}

Expression CastLike(const Expression& value, const bound::Column& column) {
  return {plan::Cast{column.type}, {value}};
}

const DataType& TypeOfConstant(const Expression& value) { return value.If<plan::Constant>()->type; }

// Selects all columns, with what `change` makes of each that is chosen, given its place among
// those.
Resolved Changed(
    Analyzer& analyzer, const Expressions& written, Resolved input,
    const std::function<std::optional<Expression>(const bound::Column&, size_t)>& change) {
  std::map<bound::ColumnId, size_t> places;
  const Expressions chosen = Chosen(analyzer, written, input.scope);
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (const auto* column = Of(chosen[i]).value->If<bound::Reference>()) places[column->id] = i;
  }
  Expressions items;
  for (const bound::Column& column : input.scope.Shown()) {
    const auto value =
        places.contains(column.id) ? change(column, places[column.id]) : std::nullopt;
    items.push_back(value ? plan::Aliased(*value, column.name) : Known(column));
  }
  return Select(analyzer, std::move(input), std::move(items));
}

}  // namespace

Resolved Apply(Analyzer& analyzer, const plan::FillNulls& step, Resolved input) {
  const bool is_one = step.values.size() == 1;
  if (!is_one && step.values.size() != step.columns.size())
    throw Invalid("fillna takes one value, or one for each column");
  return Changed(analyzer, step.columns, std::move(input),
                 [&](const bound::Column& column, size_t place) -> std::optional<Expression> {
                   const Expression& value = step.values.at(is_one ? 0 : place);
                   if (is_one && !IsFor(TypeOfConstant(value), column.type)) return std::nullopt;
                   return Call("coalesce", WithoutNan(Known(column)), CastLike(value, column));
                 });
}

Resolved Apply(Analyzer& analyzer, const plan::DropNulls& step, Resolved input) {
  Expressions present;
  for (const Expression& column : Chosen(analyzer, step.columns, input.scope))
    present.push_back(Call("isnotnull", WithoutNan(column)));
  if (present.empty()) return input;
  Expression condition = plan::Operator("and", present);
  if (step.least && *step.least != std::ssize(present)) {
    const Expression others = Call("array_remove", plan::Function("array", std::move(present)),
                                   Known(bound::Boolean(false)));
    condition = Call(">=", Call("size", others), Known(bound::Long(*step.least)));
  }
  return Then(analyzer, std::move(input), plan::Filter{std::move(condition)});
}

Resolved Apply(Analyzer& analyzer, const plan::ReplaceValues& step, Resolved input) {
  return Changed(analyzer, step.columns, std::move(input),
                 [&](const bound::Column& column, size_t /*place*/) -> std::optional<Expression> {
                   Expressions parts = {Known(column)};
                   for (const auto& [old, now] : step.replacements) {
                     if (!IsFor(TypeOfConstant(old), column.type)) continue;
                     parts.push_back(column.type.is_floating() ? CastLike(old, column) : old);
                     parts.push_back(CastLike(now, column));
                   }
                   if (parts.size() == 1) return std::nullopt;
                   parts.push_back(Known(column));
                   return plan::Operator("case", std::move(parts));
                 });
}

}  // namespace bergy::spark::frames
