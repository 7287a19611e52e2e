#pragma once

#include <string>
#include <string_view>

#include "spark/functions/function.h"

// One alternative of Function::signature.
namespace bergy::spark {

// From the furthest miss to the nearest.
enum class Fit : uint8_t { kWrongCount, kWrongType, kUnlikeTypes, kUnlikeElements, kFits };

// Sets the binding's types and result if its arguments fit: as they are, or else with `coerce`.
Fit MatchSignature(std::string_view signature, bool coerce, Binding& binding);

// For messages.
std::string DescribeParameters(std::string_view signature);

}  // namespace bergy::spark
