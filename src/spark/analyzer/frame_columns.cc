#include "spark/analyzer/frame_columns.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace bergy::spark {

void FrameColumns::Note(plan::FrameId frame, const Scope& scope, int depth) {
  uses_[frame].push_back({scope, depth});
}

void FrameColumns::NoteSide(plan::FrameId frame) { uses_.at(frame).back().is_side = true; }

const std::vector<FrameColumns::Use>& FrameColumns::UsesOf(plan::FrameId frame) const {
  static const std::vector<Use> none;
  return Has(frame) ? uses_.at(frame) : none;
}

const Attribute* FrameColumns::Surviving(bound::ColumnId column, const Scope& within) const {
  const auto found =
      std::ranges::find(within.all(), column, [](const Attribute& each) { return each.column.id; });
  if (found != within.all().end()) return &*found;
  const auto next = successors_.find(column);
  return next == successors_.end() ? nullptr : Surviving(next->second, within);
}

size_t FrameColumns::Choose(const std::vector<const Use*>& uses, const std::string& name) {
  const auto nearest = std::ranges::min_element(uses, {}, &Use::depth);
  if (uses.size() == 1 ||
      ((*nearest)->is_side && std::ranges::count(uses, (*nearest)->depth, &Use::depth) == 1))
    return nearest - uses.begin();
  throw Invalid("column {} is ambiguous, since its DataFrame is on both sides of a join", name)
      .WithHint(R"(name the sides with df.alias("a"), and the column as col("a.name"))")
      .As("AMBIGUOUS_COLUMN_REFERENCE");
}

Scope::Matches FrameColumns::Find(plan::FrameId frame, std::span<const std::string> parts,
                                  const Scope& within) const {
  std::vector<const Use*> uses;
  std::vector<Scope::Matches> all;
  for (const Use& use : UsesOf(frame)) {
    Scope::Matches matches = use.columns.Find(parts);
    for (const Attribute*& each : matches.found) each = Surviving(each->column.id, within);
    std::erase(matches.found, nullptr);
    if (matches.found.empty()) continue;
    uses.push_back(&use);
    all.push_back(std::move(matches));
  }
  if (all.empty()) return {};
  return all[Choose(uses, Join({parts.begin(), parts.end()}, "."))];
}

std::vector<bound::Column> FrameColumns::All(plan::FrameId frame, const Scope& within) const {
  std::vector<const Use*> uses;
  std::vector<std::vector<bound::Column>> all;
  for (const Use& use : UsesOf(frame)) {
    const std::vector<bound::Column> wanted = use.columns.Shown();
    std::vector<bound::Column> found;
    for (const bound::Column& column : wanted) {
      if (const Attribute* now = Surviving(column.id, within)) found.push_back(now->column);
    }
    if (found.size() < wanted.size()) continue;
    uses.push_back(&use);
    all.push_back(std::move(found));
  }
  if (all.empty()) {
    throw NotFound("the columns of this DataFrame's * are not all here")
        .As("CANNOT_RESOLVE_DATAFRAME_COLUMN");
  }
  return all[Choose(uses, "*")];
}

}  // namespace bergy::spark
