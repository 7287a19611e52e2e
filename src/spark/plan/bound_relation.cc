#include "spark/plan/bound_relation.h"

#include <set>

#include "base/overloaded.h"
#include "spark/plan/scans.h"

namespace bergy::bound {
namespace {

// Those that it reads, but for the subqueries of its expressions.
std::vector<Rel> Parts(const Relation& relation) {
  if (const auto* common = relation.If<CommonRows>()) return {common->table->query.rows};
  if (const auto* loop = relation.If<Recursion>()) return {loop->first.rows, loop->step.rows};
  std::vector<Rel> parts = relation.inputs;
  if (const auto* all = relation.If<SetOperation>()) {
    for (const Query& term : all->terms) parts.push_back(term.rows);
  }
  return parts;
}

// Visits its own expressions. Some are null.
void ForEachValue(const Relation& relation, const std::function<void(const Expr&)>& note) {
  const auto note_calls = [&](std::vector<Summary> calls) {
    for (Summary& call : calls) call.ForEachOperand(note);
  };
  std::visit(
      Overloaded{[&](const Values& values) {
                   for (const std::vector<Expr>& row : values.rows)
                     std::ranges::for_each(row, note);
                 },
                 [&](const TableFunction& call) { std::ranges::for_each(call.arguments, note); },
                 [&](const Project& all) { std::ranges::for_each(all.items, note, &Item::value); },
                 [&](const Filter& filter) { note(filter.condition); },
                 [&](const Join& join) { note(join.condition); },
                 [&](const Aggregate& aggregate) { note_calls(aggregate.calls); },
                 [&](const Window& window) { note_calls(window.calls); },
                 [&](const Unnest& unnest) { note(unnest.array); },
                 [&](const Sort& sort) { std::ranges::for_each(sort.keys, note, &SortKey::value); },
                 [](const auto& /*other*/) {}},
      relation.operation);
}

bool DrawsItself(const Relation& relation) {
  bool draws = false;
  ForEachValue(relation, [&](const Expr& value) { draws = draws || (value && value->is_random); });
  return draws;
}

}  // namespace

bool HasOneRowAtMost(const Relation& rows) {
  if (const auto* aggregate = rows.If<Aggregate>(); aggregate != nullptr && aggregate->keys.empty())
    return aggregate->sets.size() <= 1;
  if (const auto* limit = rows.If<Limit>(); limit != nullptr && limit->count && *limit->count <= 1)
    return true;
  if (rows.If<Project>() != nullptr || rows.If<Filter>() != nullptr || rows.If<Sort>() != nullptr)
    return HasOneRowAtMost(*rows.inputs[0]);
  if (const auto* literals = rows.If<Literals>()) return literals->rows->size() <= 1;
  return rows.If<OneRow>() != nullptr;
}

bool IsRandom(const Relation& relation) {
  std::set<const Relation*> seen;
  for (std::vector<const Relation*> left = {&relation}; !left.empty();) {
    const Relation& next = *left.back();
    left.pop_back();
    if (DrawsItself(next)) return true;
    for (const Rel& part : Parts(next)) {
      if (seen.insert(part.get()).second) left.push_back(part.get());
    }
  }
  return false;
}

std::vector<const TableScan*> ScansIn(const Relation& relation) {
  std::vector<const TableScan*> scans;
  std::set<const void*> seen;
  std::vector<const Relation*> left = {&relation};
  const auto add = [&](const Rel& rows) {
    if (seen.insert(rows.get()).second) left.push_back(rows.get());
  };
  const std::function<void(const Expr&)> search = [&](const Expr& value) {
    if (!value || !seen.insert(value.get()).second) return;
    if (const auto* subquery = value->If<Subquery>()) add(subquery->query.rows);
    for (const Expr& operand : value->operands) search(operand);
  };
  while (!left.empty()) {
    const Relation& next = *left.back();
    left.pop_back();
    if (const auto* scan = next.If<Scan>()) scans.push_back(scan->table.get());
    std::ranges::for_each(Parts(next), add);
    ForEachValue(next, search);
  }
  return scans;
}

}  // namespace bergy::bound
