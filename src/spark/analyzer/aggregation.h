#pragma once

#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "spark/analyzer/scope.h"
#include "spark/plan/bound_relation.h"

namespace bergy::spark {

// The keys and the aggregates of one select list, to which HAVING and ORDER BY may add.
class Aggregation {
 public:
  // Gives the call's result. One that is there already is not added again.
  bound::Expr Add(bound::Summary call);

  // Gives the key's position. One that is an item of the select list, named by its alias or place,
  // does not stand for an equal constant elsewhere.
  size_t AddKey(const bound::Expr& key, bool is_item = false);

  // Aggregates the rows, which have the columns of `input`. Calls may still be added afterwards.
  bound::Rel Apply(bound::Rel rows, const Scope& input, std::vector<std::vector<size_t>> sets);

  // The value in terms of keys and results, once applied. Throws if it uses other columns of the
  // input.
  bound::Expr Lift(const bound::Expr& value) const;

  bool empty() const { return results_.empty(); }
  bool is_applied() const { return node_ != nullptr; }
  bool UsesResult(const bound::Expr& value) const;

  // Whether some key is made of this column.
  bool GroupsBy(bound::ColumnId column) const { return in_keys_.contains(column); }

  // Whether it is a column of the input, and no key by itself.
  bool IsUngrouped(bound::ColumnId column) const { return ungrouped_.contains(column); }

  // If not null, each call that is added takes only the rows for which this is true.
  bound::Expr filter;

 private:
  std::vector<bound::Summary>& calls();
  void PointAtKeys(bound::Summary& call) const;

  std::vector<bound::Expr> keys_;
  std::unordered_map<bound::Expr, size_t, bound::ByShape, bound::ByShape> key_places_;
  std::set<bound::ColumnId> in_keys_;
  std::set<size_t> spelled_keys_;
  std::vector<bound::Summary> early_calls_;
  std::unordered_multimap<size_t, size_t> call_places_;  // by a hash of the call
  std::set<bound::ColumnId> results_;
  std::unordered_map<bound::ColumnId, std::string> ungrouped_;  // with their names
  std::shared_ptr<bound::Relation> node_;
};

}  // namespace bergy::spark
