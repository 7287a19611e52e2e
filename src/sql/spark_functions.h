#pragma once

#include <string>
#include <vector>

#include "sql/translator.h"

namespace bergy::sql {

struct FunctionCall {
  std::string name;  // in lower case
  std::vector<Expression> arguments;
  bool distinct = false;
  bool ignores_nulls = false;
  std::string inner_suffix;  // ORDER BY, in the engine's SQL
  std::string suffix;        // WITHIN GROUP, FILTER and OVER, likewise
};

// A call in the engine's SQL. Functions that Spark spells or defines otherwise than the engine does
// are rewritten or refused; the rest are the engine's own. `now` is the SQL for the current
// instant.
std::string TranslateCall(const FunctionCall& call, const std::string& now);

}  // namespace bergy::sql
