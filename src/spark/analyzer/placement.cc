#include "spark/analyzer/placement.h"

#include "spark/analyzer/relations/relations.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {

Error BadSubquery(std::string_view kind, std::string_view problem) {
  return Unsupported("{}", problem)
      .As(fmt::format("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.{}", kind));
}

Checkpoint::Checkpoint(const Analyzer& analyzer)
    : analyzer_(analyzer),
      outer_uses_(analyzer.outer_uses.size()),
      recurrences_(Recurrences(analyzer)) {}

void Checkpoint::RefuseOuterColumns(std::string_view place, std::string_view kind) const {
  if (analyzer_.outer_uses.size() <= outer_uses_) return;
  RefuseLikeSpark(
      BadSubquery(kind, fmt::format("column {} of an outer query is not supported in {}",
                                    analyzer_.outer_uses[outer_uses_].column.name, place))
          .WithHint("use it in the subquery's WHERE, or outside the subquery"));
}

void Checkpoint::RefuseRecurrence(std::string_view place) const {
  if (Recurrences(analyzer_) <= recurrences_) return;
  RefuseLikeSpark(Invalid("a recursive table cannot read itself {}", place)
                      .As("INVALID_RECURSIVE_REFERENCE.PLACE"));
}

void ForEachSubquery(const Expr& value, const std::function<void(const bound::Subquery&)>& visit) {
  if (!value->has_subquery) return;
  if (const auto* subquery = value->If<bound::Subquery>()) visit(*subquery);
  for (const Expr& operand : value->operands) ForEachSubquery(operand, visit);
}

}  // namespace bergy::spark
