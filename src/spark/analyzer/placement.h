#pragma once

#include "spark/analyzer/analyzer.h"

// Spark's limits on where a subquery, an outer query's column or a recursive table may stand.
namespace bergy::spark {

// With one of the kinds of UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.
Error BadSubquery(std::string_view kind, std::string_view problem);

// A point in the analysis, for asking what has been read since. `place` is for the message.
class Checkpoint {
 public:
  explicit Checkpoint(const Analyzer& analyzer);

  void RefuseOuterColumns(std::string_view place,
                          std::string_view kind = "CORRELATED_REFERENCE") const;
  void RefuseRecurrence(std::string_view place) const;

 private:
  const Analyzer& analyzer_;
  size_t outer_uses_;
  int recurrences_;
};

// Visits the outermost subqueries in a value.
void ForEachSubquery(const Expr& value, const std::function<void(const bound::Subquery&)>& visit);

}  // namespace bergy::spark
