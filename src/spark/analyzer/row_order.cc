#include "spark/analyzer/row_order.h"

#include <algorithm>

#include "spark/plan/build_relations.h"

namespace bergy::spark {

std::vector<bound::SortKey> OrderOf(const bound::Relation& rows) {
  if (const auto* sort = rows.If<bound::Sort>()) return sort->keys;
  const bool keeps_order = rows.If<bound::Project>() != nullptr ||
                           rows.If<bound::Filter>() != nullptr ||
                           rows.If<bound::Limit>() != nullptr;
  return keeps_order ? OrderOf(*rows.inputs[0]) : std::vector<bound::SortKey>();
}

void FollowOrder(const bound::Relation& rows, bound::Summary& call) {
  using enum bound::FrameBound::Kind;
  const auto* name = std::get_if<std::string>(&call.function);
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return name != nullptr && std::ranges::count(names, *name) > 0;
  };
  // More keys would change a frame that goes by the values of its keys.
  const bool has_free_frame =
      !call.over || call.over->counts_rows ||
      (call.over->start.kind == kFirstRow && call.over->end.kind == kLastRow);
  const bool picks =
      is_among({"first", "last", "first_value", "last_value", "nth_value", "list", "string_agg"});
  if (call.distinct || !call.order.empty()) return;
  if (!is_among({"row_number", "lag", "lead", "ntile"}) && !(picks && has_free_frame)) return;
  for (const bound::SortKey& key : OrderOf(rows)) {
    if (key.value->is_random || key.value->has_subquery) return;
    (call.over ? call.over->order : call.order).push_back(key);
  }
}

bound::Rel WithWindow(bound::Rel rows, bound::Window window) {
  if (window.calls.empty()) return rows;
  // The engine takes no key that is drawn by chance.
  const auto settle = [&](bound::Expr& key) {
    if (key->is_random) key = bound::Ref(bound::Compute(rows, key));
  };
  for (bound::Summary& call : window.calls) {
    std::ranges::for_each(call.over->partitions, settle);
    std::ranges::for_each(call.over->order, settle, &bound::SortKey::value);
    FollowOrder(*rows, call);
  }
  return bound::MakeRelation(std::move(window), {rows});
}

}  // namespace bergy::spark
