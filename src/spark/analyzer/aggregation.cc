#include "spark/analyzer/aggregation.h"

#include "base/error.h"
#include "spark/analyzer/row_order.h"
#include "spark/functions/function.h"
#include "spark/plan/build_relations.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using bound::Expr;
using bound::Summary;

bool SameCall(const Summary& a, const Summary& b) {
  const auto same_key = [](const bound::SortKey& x, const bound::SortKey& y) {
    return bound::Same(x.value, y.value) && x.descending == y.descending &&
           x.nulls_first == y.nulls_first;
  };
  return a.function == b.function && a.result.type == b.result.type && a.distinct == b.distinct &&
         bound::Same(a.filter, b.filter) &&
         std::ranges::equal(a.arguments, b.arguments, bound::Same) &&
         std::ranges::equal(a.order, b.order, same_key);
}

// Whether a constant stands in the user's text, and is not one that a function was built with.
bool IsUsers(const bound::Node& value) {
  const auto* constant = value.If<bound::Constant>();
  if (constant == nullptr) return value.offset.has_value() || value.operands.empty();
  return constant->is_written || !(value.type.is_numeric() || value.type.kind == Kind::kBoolean);
}

}  // namespace

std::vector<Summary>& Aggregation::calls() {
  return node_ ? std::get<bound::Aggregate>(node_->operation).calls : early_calls_;
}

Expr Aggregation::Add(Summary call) {
  size_t hash = 0;
  if (node_) PointAtKeys(call);
  call.ForEachOperand([&](const Expr& operand) { hash = hash * 31 + operand->hash; });
  if (node_) FollowOrder(*node_->inputs[0], call);
  for (auto [place, end] = call_places_.equal_range(hash); place != end; ++place) {
    if (SameCall(calls()[place->second], call)) return bound::Ref(calls()[place->second].result);
  }
  call_places_.emplace(hash, calls().size());
  results_.insert(call.result.id);
  return bound::Ref(calls().emplace_back(std::move(call)).result);
}

size_t Aggregation::AddKey(const Expr& key, bool is_item) {
  const auto [place, is_new] = key_places_.try_emplace(key, keys_.size());
  if (is_new) keys_.push_back(key);
  if (!is_item) spelled_keys_.insert(place->second);
  bound::ForEachColumn(key, [&](bound::ColumnId id) { in_keys_.insert(id); });
  return place->second;
}

// grouping() asks about keys, and grouping_id() about all of them.
void Aggregation::PointAtKeys(Summary& call) const {
  const auto* name = std::get_if<std::string>(&call.function);
  if (name == nullptr || *name != "grouping") return;
  const bound::Aggregate& node = *node_->If<bound::Aggregate>();
  if (node.sets.empty()) {
    RefuseLikeSpark(Invalid("grouping() and grouping_id() need GROUPING SETS, CUBE or ROLLUP")
                        .As("UNSUPPORTED_GROUPING_EXPRESSION"));
  }
  if (call.result.type.kind == Kind::kLong) {
    if (!call.arguments.empty() && !std::ranges::equal(call.arguments, keys_, bound::Same))
      RefuseLikeSpark(Invalid("grouping_id() takes the keys of GROUP BY, in order")
                          .As("GROUPING_ID_COLUMN_MISMATCH"));
    if (call.arguments.empty()) call.arguments = keys_;
  }
  for (Expr& argument : call.arguments) {
    const auto key = key_places_.find(argument);
    if (key == key_places_.end())
      throw Invalid("grouping() takes a key of GROUP BY").As("GROUPING_COLUMN_MISMATCH");
    argument = bound::Ref(node.keys[key->second]);
  }
}

bound::Rel Aggregation::Apply(bound::Rel rows, const Scope& input,
                              std::vector<std::vector<size_t>> sets) {
  for (const Attribute& each : input.all()) ungrouped_.emplace(each.column.id, each.column.name);
  // A key that is a column of an outer query is not one of these rows' own.
  bound::Project computed;
  std::vector<bound::Column> keys;
  for (const Expr& key : keys_) {
    const auto* column = key->If<bound::Reference>();
    if (column != nullptr && ungrouped_.erase(column->id) > 0) {
      keys.push_back({column->id, column->name, key->type});
    } else {
      // The name is for those who read EXPLAIN.
      const auto* call = key->If<bound::Call>();
      const std::string_view names = call != nullptr ? FunctionAt(call->function).names : "key";
      const std::string name(names.substr(0, names.find(' ')));
      keys.push_back(computed.items.emplace_back(bound::NewColumn(name, key->type), key).column);
    }
    keys.back().type.nullable = key->type.nullable || !sets.empty();
  }
  if (!computed.items.empty()) rows = bound::MakeRelation(std::move(computed), {rows});
  const bool has_sets = !sets.empty();
  node_ = bound::MakeRelation(
      bound::Aggregate{std::move(keys), std::move(sets), std::move(early_calls_)}, {rows});
  for (Summary& call : calls()) {
    PointAtKeys(call);
    FollowOrder(*rows, call);
  }
  if (!has_sets) return node_;
  // Spark gives no grand total of no rows.
  return bound::Where(
      node_, bound::Compare(bound::Operator::kGreater, {Add(bound::CountRows()), bound::Long(0)}));
}

Expr Aggregation::Lift(const Expr& value) const {
  if (!node_) return value;
  const std::vector<bound::Column>& keys = node_->If<bound::Aggregate>()->keys;
  const bool has_sets = !node_->If<bound::Aggregate>()->sets.empty();
  Expr lifted = bound::Substitute(value, [&](const Expr& part) -> Expr {
    const auto key = key_places_.find(part);
    if (key == key_places_.end()) return nullptr;
    // A constant differs from its key only in the sets that leave the key out.
    const bool may_differ = has_sets && spelled_keys_.contains(key->second) && IsUsers(*part);
    const bool stays = part->is_constant && part != key->first && !may_differ;
    return stays ? nullptr : bound::Ref(keys[key->second]);
  });
  bound::ForEachColumn(lifted, [&](bound::ColumnId id) {
    const auto found = ungrouped_.find(id);
    if (found == ungrouped_.end()) return;
    throw Invalid("column {} is neither in GROUP BY nor within an aggregate", found->second)
        .WithHint(fmt::format("add it to GROUP BY, or use any_value({})", found->second))
        .As(keys.empty() ? "MISSING_GROUP_BY" : "MISSING_AGGREGATION");
  });
  return lifted;
}

bool Aggregation::UsesResult(const Expr& value) const {
  bool uses = false;
  bound::ForEachColumn(value, [&](bound::ColumnId id) { uses = uses || results_.contains(id); });
  return uses;
}

}  // namespace bergy::spark
