#pragma once

#include <map>
#include <span>
#include <vector>

#include "spark/analyzer/scope.h"
#include "spark/plan/expression.h"

namespace bergy::spark {

// The columns of each DataFrame that has been analyzed, so that df.name finds that one's, whatever
// else has the name by then.
class FrameColumns {
 public:
  // `depth` counts the relations around this use of the DataFrame.
  void Note(plan::FrameId frame, const Scope& scope, int depth);

  // Says that the DataFrame that was noted last is itself a side of a join.
  void NoteSide(plan::FrameId frame);

  // Says that `now` has taken the place of `old`, as a union's column does of its first term's.
  void Follow(bound::ColumnId old, bound::ColumnId now) { successors_[old] = now; }

  bool Has(plan::FrameId frame) const { return uses_.contains(frame); }

  // Those of `within` that the name stands for in the DataFrame.
  Scope::Matches Find(plan::FrameId frame, std::span<const std::string> parts,
                      const Scope& within) const;

  // All of its columns. Throws unless `within` has them, once.
  std::vector<bound::Column> All(plan::FrameId frame, const Scope& within) const;

 private:
  struct Use {
    Scope columns;
    int depth = 0;
    bool is_side = false;
  };

  const std::vector<Use>& UsesOf(plan::FrameId frame) const;
  const Attribute* Surviving(bound::ColumnId column, const Scope& within) const;

  // Throws if `uses` are several, unless one of them is a side of the join where they meet.
  static size_t Choose(const std::vector<const Use*>& uses, const std::string& name);

  std::map<plan::FrameId, std::vector<Use>> uses_;
  std::map<bound::ColumnId, bound::ColumnId> successors_;
};

}  // namespace bergy::spark
