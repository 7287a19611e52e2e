#include "spark/analyzer/analyzer.h"

#include <set>

#include "spark/analyzer/expressions.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/functions/function.h"
#include "spark/plan/folding.h"

namespace bergy::spark {

Resolved Analyzer::Resolve(const plan::Relation& relation) {
  const Setting deeper(depth_, depth_ + 1);
  return Placed(relation.offset, [&] {
    bound::RequireShallow(depth_);
    Resolved resolved = std::visit(
        [&](const auto& node) { return Analyze(*this, node, relation.inputs); }, relation.node);
    if (relation.frame) frames.Note(*relation.frame, resolved.scope, depth_);
    return resolved;
  });
}

Expr Analyzer::Value(const plan::Expression& expression, const Site& site) {
  const Setting deeper(depth_, depth_ + 1);
  return Placed(expression.offset, [&] {
    bound::RequireShallow(depth_);
    return bound::At(ReadWordsForTimes(*this, Analyze(*this, expression, site)),
                     place_.value_or(expression.offset));
  });
}

Expr Analyzer::Condition(const plan::Expression& expression, const Site& site) {
  Expr value = Value(expression, site);
  try {
    return bound::AsCondition(std::move(value));
  } catch (Error& error) {
    const char* condition = site.clause == "ON" ? "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE"
                                                : "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN";
    throw std::move(error).As(condition).At(expression.offset);
  }
}

Literal Analyzer::Evaluate(const Expr& value) {
  if (const auto* constant = value->If<bound::Constant>()) return constant->value;
  std::optional<Literal> folded = bound::Fold(value, zone());
  return folded ? *std::move(folded) : env.Evaluate(value);
}

Literal Analyzer::Constant(const Expr& value, std::string_view what) {
  if (value->is_constant) return Evaluate(value);
  throw Invalid("{} must be a constant", what).As("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT");
}

Expr Analyzer::Call(std::string_view name, std::vector<Expr> arguments) {
  const std::string lenient = env.last_key_wins ? "_last_" + std::string(name) : "";
  if (env.last_key_wins && IsFunction(lenient)) name = lenient;
  return bound::CallOf(name, std::move(arguments), std::bind_front(&Analyzer::Evaluate, this));
}

Expr Analyzer::Once(const Expr& value, const std::function<Expr(const Expr&)>& body) const {
  constexpr int64_t kLargestRepeated = 1'000;
  const bool repeats = !value->is_random && value->size <= kLargestRepeated;
  return repeats ? body(value) : bound::Let(value, lambdas.size(), body);
}

Correlation Analyzer::Correlated(const Site& site, const std::function<void()>& work) {
  const size_t level = outer.size();
  const auto before = std::ssize(outer_uses);
  std::vector<const Site*> sites = outer;
  sites.push_back(&site);
  {
    const Setting around(outer, std::move(sites));
    const Setting outside(in_aggregate, false);
    work();
  }
  const std::vector<OuterUse> uses(outer_uses.begin() + before, outer_uses.end());
  outer_uses.resize(before);
  Correlation found;
  std::set<bound::ColumnId> seen;
  for (const OuterUse& use : uses) {
    if (!seen.insert(use.column.id).second) continue;
    found.columns.push_back(use.column);
    found.uses_nearest = found.uses_nearest || use.level == level;
    if (use.level < level) outer_uses.push_back(use);
  }
  return found;
}

const Zone& Analyzer::zone() {
  if (!zone_) zone_ = env.SessionZone();
  return *zone_;
}

}  // namespace bergy::spark
