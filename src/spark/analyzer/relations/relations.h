#pragma once

#include "spark/analyzer/analyzer.h"

// One function for each kind of relation. Call Analyzer::Resolve, which adds their place.
namespace bergy::spark {

using Inputs = const std::vector<plan::Relation>&;

// sources.cc
Resolved Analyze(Analyzer& analyzer, const plan::OneRow& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Read& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::KnownRows& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Analyzed& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::ReadFiles& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Renamed& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::WithWindows& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Repartition& node, Inputs inputs);
Resolved Renamed(Resolved input, const plan::Renamed& names);

// table_functions.cc
Resolved Analyze(Analyzer& analyzer, const plan::TableFunction& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Generate& node, Inputs inputs);

// values.cc
Resolved Analyze(Analyzer& analyzer, const plan::Values& node, Inputs inputs);
// The rows must have the types of the columns already.
bound::Query RowsOf(Analyzer& analyzer, std::vector<std::vector<Expr>> rows);

// select.cc
Resolved Analyze(Analyzer& analyzer, const plan::Select& node, Inputs inputs);
// A stored view may have DuckDB's unnest in its select list, but only where that means explode.
Error BadUnnest();

// ordering.cc
Resolved Analyze(Analyzer& analyzer, const plan::Filter& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Distinct& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Sort& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Limit& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Sample& node, Inputs inputs);
// With the columns of the items in the place of their values.
Expr InTermsOf(const std::vector<bound::Item>& items, const Expr& value);

// join.cc
Resolved Analyze(Analyzer& analyzer, const plan::Join& node, Inputs inputs);

// set_operation.cc
Resolved Analyze(Analyzer& analyzer, const plan::SetOperation& node, Inputs inputs);
// Throws if equal values of the columns could not be told.
void RequireComparable(const std::vector<bound::Column>& columns);

// common_tables.cc
Resolved Analyze(Analyzer& analyzer, const plan::With& node, Inputs inputs);
std::optional<Resolved> ReadCommonTable(Analyzer& analyzer, const plan::Read& read);
// How often the recursive tables that are being defined have read themselves.
int Recurrences(const Analyzer& analyzer);

// pivot.cc
Resolved Analyze(Analyzer& analyzer, const plan::Pivot& node, Inputs inputs);
Resolved Analyze(Analyzer& analyzer, const plan::Unpivot& node, Inputs inputs);

// ../frames/steps.cc
Resolved Analyze(Analyzer& analyzer, const plan::Step& node, Inputs inputs);

// What a select list read, and what it made of that.
struct Selection {
  Scope input;
  std::shared_ptr<Aggregation> aggregation;  // null if it does not aggregate
  std::vector<bound::Item> items;
  bool is_distinct = false;
  // As in Spark, once a window, a generator or a hidden column stands above the aggregation, ORDER
  // BY can reach nothing of it but the keys that are columns.
  bool is_covered = false;
  bool unnests = false;
  bool is_of_frame = false;
};

}  // namespace bergy::spark
