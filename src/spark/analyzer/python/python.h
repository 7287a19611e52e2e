#pragma once

#include "spark/analyzer/functions/calls.h"
#include "spark/plan/python.h"

// Calls of functions in Python.
namespace bergy::spark {

using PythonCode = std::shared_ptr<const PythonFunction>;

// scalars.cc. A scalar function or an aggregate.
Expr CallPython(const Invocation& call, const PythonCode& function);

// tables.cc. The function that the call brings along or names, or null if it is not in Python.
PythonCode FindPython(Analyzer& analyzer, const plan::TableFunction& call);

// The function's rows, each beside the row of `left` that gave it its arguments. With
// `is_outer`, every such row comes at least once.
bound::Query CallPythonTable(Analyzer& analyzer, const PythonCode& function,
                             const std::vector<plan::Expression>& arguments, const Resolved& left,
                             bool is_outer = false);

bool HasTableArgument(const plan::TableFunction& call);

// What they share, in scalars.cc.

// Takes the arguments' names off. Gives them, with an empty one for each that goes by position.
std::vector<std::string> TakeLabels(std::vector<plan::Expression>& arguments);

// The value, in a type that PySpark has. Throws kUnsupported if there is none.
Expr ForPython(const Expr& value);

Expr PythonCall(const PythonCode& function, std::vector<Expr> operands,
                std::vector<std::string> labels, const DataType& type);

// A struct of the columns, or of the values.
Expr PythonRow(const std::vector<bound::Column>& columns);
Expr PythonRow(std::vector<Expr> values);

// Rows for a function that gives rows.
struct Arranged {
  bound::Rel rows;
  Expr key = bound::Null();  // see PythonFunction
};

// With no keys, all the rows are one group.
Arranged InGroups(bound::Rel rows, std::vector<Expr> keys,
                  const std::vector<bound::SortKey>& order);

// `labels` are those of the arguments.
bound::Query PythonRows(const PythonCode& function, const Arranged& input,
                        std::vector<Expr> arguments, std::vector<std::string> labels);

}  // namespace bergy::spark
