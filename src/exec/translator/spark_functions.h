#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "exec/translator/translator.h"

namespace bergy::sql {

// Its clauses are in the engine's SQL, without their keywords.
struct FunctionCall {
  std::string name;  // in lower case
  std::vector<Expression> arguments;
  bool distinct = false;
  bool ignores_nulls = false;
  std::string order;
  std::string filter;
  std::string window;
  size_t lambda_depth = 0;  // how many lambdas it is inside of
};

// A call in the engine's SQL. One of Spark's functions gives Spark's answer, or is refused. Any
// other name is left to the engine.
std::string TranslateCall(const FunctionCall& call, const Resolver& resolver);

// A call of a function in spark/functions/function.h.
std::string DialectCall(std::string_view name, std::string_view arguments);

// An array of structs, with these names for their fields.
std::string Renamed(const std::string& rows, const std::vector<std::string>& names);

// What the parameters of a lambda stand for, if it is the next argument of `call`. Empty if the
// function is the engine's.
std::vector<std::string> LambdaParameters(const FunctionCall& call);

bool IsAggregate(std::string_view name);

// A generator's call gives its rows as an array of structs.
bool IsGenerator(std::string_view name);

// The names of all that is supported, by the title of their group.
std::map<std::string, std::set<std::string>> SupportedFunctions();

}  // namespace bergy::sql
