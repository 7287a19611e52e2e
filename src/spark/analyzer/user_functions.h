#pragma once

#include <span>

#include "spark/analyzer/analyzer.h"
#include "spark/plan/definitions.h"

// Functions that are written in SQL. A call becomes the function's body, so it costs nothing more.
namespace bergy::spark {

struct UserFunction {
  std::string name;  // in full
  plan::CreateFunction definition;
  std::shared_ptr<const PythonFunction> python;  // if not null, the definition has only a name
};

// The value that a call gives each parameter, by position or by name, up to the last that it gives
// any. Null for one that it leaves out.
std::vector<const plan::Expression*> PlaceArguments(const std::string& function,
                                                    const std::vector<std::string>& names,
                                                    std::span<const plan::Expression> arguments);

// `offset` is the place of the call.
Expr CallScalarFunction(Analyzer& analyzer, const UserFunction& function,
                        std::span<const plan::Expression> arguments, const Site& site,
                        size_t offset);

bound::Query CallTableFunction(Analyzer& analyzer, const UserFunction& function,
                               std::span<const plan::Expression> arguments, size_t offset);

// Analyzes its defaults and its body, for any arguments. Gives the columns of its result.
std::vector<bound::Column> ResultOf(Analyzer& analyzer, const UserFunction& function);

// The value of a variable or of a constant argument, and how many parts of the name that took.
std::pair<Expr, size_t> FindVariable(Analyzer& analyzer, const plan::Name& name);

// How many of the first parts are `session` or `system.session`, before at least one more.
size_t SessionParts(const plan::Name& name);

}  // namespace bergy::spark
