#pragma once

#include "spark/analyzer/functions/calls.h"

// Aggregates and window functions. Each is built of the engine's own, or has an accumulator in
// spark/functions.
namespace bergy::spark {

// One call, whose arguments and clauses have been analyzed.
class Summarizer {
 public:
  explicit Summarizer(const Invocation& invocation);

  const Expr& operator[](size_t i) const { return arguments[i]; }
  bool is_window() const { return over_.has_value(); }

  // A function in spark/functions. If the types do not fit, the error names this call.
  Expr Scalar(std::string_view name, std::vector<Expr> values) const;

  // The result of one of the engine's own functions, under this call's DISTINCT, FILTER and OVER.
  Expr Of(std::string function, std::vector<Expr> values, const DataType& type);

  // The same, for an aggregate in spark/functions.
  Expr Accumulated(std::string_view name, std::vector<Expr> values, Expr filter = nullptr);

  // The same, for a summary that may have a filter, an order and so on of its own.
  Expr Add(bound::Summary summary);

  // Throws if it is over a window that has an order, or a frame of only some rows.
  void RequireWholePartition() const;

  const Invocation& call;
  std::vector<Expr> arguments;
  std::vector<bound::SortKey> order;  // WITHIN GROUP

 private:
  std::vector<Expr> Operands() const;
  void ChooseAggregation(size_t earlier_uses);

  Expr filter_;
  std::optional<bound::Over> over_;
  Aggregation* aggregation_ = nullptr;
  std::optional<size_t> outer_level_;  // if it sums up the rows of an outer query
};

struct AggregateForm {
  enum Takes : uint8_t { kNothing = 0, kOrder = 1, kNullTreatment = 2, kNoDistinct = 4 };

  std::string_view names;  // separated by spaces
  size_t least = 0;        // arguments
  size_t most = 0;
  Expr (*build)(Summarizer&) = nullptr;
  int takes = kNothing;
};

std::span<const AggregateForm> AggregateForms();
std::span<const AggregateForm> PercentileForms();
std::span<const AggregateForm> WindowForms();

bool IsAggregateOrWindow(const std::string& name);
Expr CallAggregate(const Invocation& call);

// windows.cc
bound::Over AnalyzeWindow(Analyzer& analyzer, const plan::Window& written, const Site& site);
bound::SortKey AnalyzeSortKey(const plan::SortKey& key, Expr value);

}  // namespace bergy::spark
