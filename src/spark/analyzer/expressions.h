#pragma once

#include "spark/analyzer/analyzer.h"

// The kinds of expression. Call Analyzer::Value, which adds their place.
namespace bergy::spark {

// expressions.cc
Expr Analyze(Analyzer& analyzer, const plan::Expression& expression, const Site& site);

// constants.cc
Expr AnalyzeTypedText(Analyzer& analyzer, const plan::TypedText& literal, size_t offset);
Expr AnalyzeCast(Analyzer& analyzer, const Expr& value, const plan::Cast& cast);

// Gives 'today' and its like their meaning, where `value` or an operand is a cast of a constant.
Expr ReadWordsForTimes(Analyzer& analyzer, Expr value);

// columns.cc
Expr AnalyzeColumn(Analyzer& analyzer, const plan::Name& name, const Site& site,
                   std::optional<plan::FrameId> frame = std::nullopt);
Expr FieldNamed(Analyzer& analyzer, const Expr& value, const std::string& name);

// stars.cc. Gives plan::Known expressions.
std::vector<plan::Expression> ExpandStar(Analyzer& analyzer, const plan::Expression& star,
                                         const Site& site);

// subqueries.cc
Expr AnalyzeSubquery(Analyzer& analyzer, const plan::Expression& subquery, const Site& site);

// functions/calls.cc
Expr AnalyzeCall(Analyzer& analyzer, const plan::Expression& call, const Site& site);

// functions/windows.cc. The window itself, or the one that it names.
const plan::Window& NamedWindow(const Analyzer& analyzer, const plan::Window& window);

// result_names.cc. The name that Spark gives a result that has no alias.
std::string ResultName(Analyzer& analyzer, const plan::Expression& expression);

}  // namespace bergy::spark
