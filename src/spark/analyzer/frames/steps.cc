#include "spark/analyzer/frames/steps.h"

#include "spark/analyzer/expressions.h"

namespace bergy::spark {
namespace frames {

plan::Relation Known(Resolved rows) {
  return {plan::Analyzed{std::make_shared<Resolved>(std::move(rows))}};
}

Resolved Then(Analyzer& analyzer, Resolved input, plan::Relation::Node node) {
  return analyzer.Resolve(plan::Above(Known(std::move(input)), std::move(node), 0));
}

Resolved Select(Analyzer& analyzer, Resolved input, Expressions items) {
  return Then(analyzer, std::move(input),
              plan::Select{.items = std::move(items), .is_of_frame = true});
}

Resolved Aggregate(Analyzer& analyzer, Resolved input, Expressions items, Expressions keys) {
  return Then(analyzer, std::move(input),
              plan::Select{std::move(items), plan::Grouping{std::move(keys)}});
}

Expression Known(Expr value, std::string name) {
  return {plan::Known{std::move(value), std::move(name)}};
}

Expression Known(const bound::Column& column) { return Known(bound::Ref(column), column.name); }

Expressions AllColumns(const Scope& scope) {
  Expressions all;
  for (const bound::Column& column : scope.Shown()) all.push_back(Known(column));
  return all;
}

Expressions Chosen(Analyzer& analyzer, const Expressions& written, const Scope& scope) {
  if (written.empty()) return AllColumns(scope);
  const Site site{"a list of columns", &scope};
  Expressions chosen;
  for (const Expression& each : written) {
    if (each.If<plan::Star>() != nullptr) {
      std::ranges::move(ExpandStar(analyzer, each, site), std::back_inserter(chosen));
      continue;
    }
    Expr value = analyzer.Value(each, site);
    const auto* alias = each.If<plan::Alias>();
    chosen.push_back(
        Known(std::move(value), alias != nullptr ? alias->names[0] : ResultName(analyzer, each)));
  }
  return chosen;
}

bool Is(const Expr& value, const bound::Column& column) {
  const auto* reference = value->If<bound::Reference>();
  return reference != nullptr && reference->id == column.id;
}

Expression Number(double value) { return {plan::Constant{value, DataType{Kind::kDouble}}}; }

Expression Cast(Expression value, Kind kind, bool is_try) {
  return {plan::Cast{DataType{kind}, is_try}, plan::Operands(std::move(value))};
}

}  // namespace frames

Resolved Analyze(Analyzer& analyzer, const plan::Step& node, Inputs inputs) {
  const auto side = [&](const plan::Relation& input) {
    Resolved resolved = analyzer.Resolve(input);
    if (input.frame && inputs.size() > 1) analyzer.frames.NoteSide(*input.frame);
    return resolved;
  };
  return std::visit(
      [&](const auto& step) {
        if constexpr (requires { frames::Apply(analyzer, step, inputs); }) {
          return frames::Apply(analyzer, step, inputs);
        } else if constexpr (requires { frames::Apply(analyzer, step, Resolved()); }) {
          return frames::Apply(analyzer, step, side(inputs[0]));
        } else {
          Resolved first = side(inputs[0]);
          return frames::Apply(analyzer, step, std::move(first), side(inputs[1]));
        }
      },
      node.step->node);
}

}  // namespace bergy::spark
