#pragma once

#include <string>
#include <string_view>

#include "spark/functions/function.h"

// One alternative of Function::signature.
namespace bergy::spark {

// Sets the binding's types and result if its arguments fit: as they are, or else with `coerce`.
bool MatchSignature(std::string_view signature, bool coerce, Binding& binding);

// For messages.
std::string DescribeParameters(std::string_view signature);

}  // namespace bergy::spark
