#pragma once

#include "spark/analyzer/relations/relations.h"
#include "spark/plan/frames.h"

// One function for each step of a DataFrame. Most say the step in SQL's terms, now that the columns
// of its input are known, and analyze that.
namespace bergy::spark::frames {

using plan::Expression;
using Expressions = std::vector<Expression>;

// columns.cc
Resolved Apply(Analyzer& analyzer, const plan::WithColumns& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::DropColumns& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::RenameColumns& step, Resolved input);

// by_name.cc
Resolved Apply(Analyzer& analyzer, const plan::ToSchema& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::UnionByName& step, Resolved left, Resolved right);

// rows.cc
Resolved Apply(Analyzer& analyzer, const plan::LocalRows& step, const Resolved& input);
Resolved Apply(Analyzer& analyzer, const plan::AsOfJoin& step, Resolved left, Resolved right);
Resolved Apply(Analyzer& analyzer, const plan::Deduplicate& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Tail& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Draw& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::DrawByKey& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Clustered& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Kept& step, Inputs inputs);
Resolved Apply(Analyzer& analyzer, const plan::Observe& step, Resolved input);

// nulls.cc
Resolved Apply(Analyzer& analyzer, const plan::FillNulls& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::DropNulls& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::ReplaceValues& step, Resolved input);

// reshaping.cc
Resolved Apply(Analyzer& analyzer, const plan::Melt& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Transpose& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Crosstab& step, Resolved input);

// statistics.cc
Resolved Apply(Analyzer& analyzer, const plan::Summarize& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Covariance& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::Quantiles& step, Resolved input);
Resolved Apply(Analyzer& analyzer, const plan::FrequentItems& step, Resolved input);

// ../python/transforms.cc
Resolved Apply(Analyzer& analyzer, const plan::PythonTransform& step, Inputs inputs);

// What they share, in steps.cc.

plan::Relation Known(Resolved rows);
Resolved Then(Analyzer& analyzer, Resolved input, plan::Relation::Node node);
Resolved Select(Analyzer& analyzer, Resolved input, Expressions items);
Resolved Aggregate(Analyzer& analyzer, Resolved input, Expressions items, Expressions keys = {});

Expression Known(Expr value, std::string name = "");
Expression Known(const bound::Column& column);
Expressions AllColumns(const Scope& scope);

// With stars spelled out, each as a plan::Known under its result's name. None stand for all.
Expressions Chosen(Analyzer& analyzer, const Expressions& written, const Scope& scope);
inline const plan::Known& Of(const Expression& known) { return *known.If<plan::Known>(); }

// Whether the value is just this column.
bool Is(const Expr& value, const bound::Column& column);

Expression Number(double value);
Expression Cast(Expression value, Kind kind, bool is_try = false);

template <typename... Each>
Expression Call(const char* function, Each... each) {
  return plan::Function(function, plan::Operands(std::move(each)...));
}

}  // namespace bergy::spark::frames
