#pragma once

#include <map>
#include <set>
#include <span>

#include "spark/analyzer/analyzer.h"

// The functions that are built from others, because they take clauses, lambdas or types, or do not
// compute all their arguments. The plain ones are in spark/functions.
namespace bergy::spark {

inline constexpr size_t kAnyCount = SIZE_MAX;

// One call, while it is analyzed.
struct Invocation {
  Analyzer& analyzer;
  const Site& site;
  const std::string& name;
  const plan::Clauses& clauses;
  std::span<const plan::Expression> written;  // its arguments, with stars spelled out
  bool is_operator = false;

  size_t size() const { return written.size(); }

  // Each call of these analyzes anew.
  Expr operator[](size_t i) const { return analyzer.Value(written[i], site); }
  std::vector<Expr> arguments() const;

  // Throws unless the argument is a constant string.
  std::string ConstantText(size_t i) const;

  // Throws unless there are from `least` to `most` arguments.
  void RequireCount(size_t least, size_t most) const;

  // That the function takes no such values.
  Error Mismatch(const std::vector<Expr>& values) const;
};

struct CallForm {
  std::string_view names;  // separated by spaces
  size_t least = 0;        // arguments
  size_t most = 0;
  // Null leaves the call to a later row, or to spark/functions.
  Expr (*build)(const Invocation&) = nullptr;
};

struct FormGroup {
  std::string_view title;  // empty if they are not for the list of functions
  std::span<const CallForm> forms;
};

std::span<const CallForm> Operators();
std::span<const CallForm> ConditionForms();
std::span<const CallForm> CastForms();
std::span<const CallForm> StructForms();
std::span<const CallForm> TypedForms();
std::span<const CallForm> FrameForms();
std::span<const CallForm> SessionForms();
std::span<const CallForm> ChanceForms();
std::span<const CallForm> TimeWindowForms();
std::span<const CallForm> LambdaForms();

// operators.cc. For LIKE ANY and its like, whose names are such as "like any".
Expr MatchPatterns(const Invocation& call);

// engine_functions.cc. A call of one of the engine's own functions, by a name that Spark lacks.
Expr CallEngineFunction(const Invocation& call);

// lambdas.cc. The body of the lambda that is this argument, given the values of its parameters, of
// which it must take at least `least`.
Expr ApplyLambda(const Invocation& call, size_t argument, const std::vector<Expr>& values,
                 size_t least);

// lambdas.cc. Throws if an operand of an aggregate or a window uses a lambda that is around it.
void RefuseParameters(const Invocation& call, const Expr& operand);

// Throws if the call has DISTINCT, FILTER, OVER or their like.
void RefuseClauses(const plan::Call& call);

// The arguments in the order of `parameters`, whose names are separated by spaces. One that is left
// out before the last is NULL.
std::vector<plan::Expression> ByPosition(const std::string& function, std::string_view parameters,
                                         std::span<const plan::Expression> arguments);

// The names of all that is supported, by the title of their group.
std::map<std::string, std::set<std::string>> SupportedFunctions();

}  // namespace bergy::spark
