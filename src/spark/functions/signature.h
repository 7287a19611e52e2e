#pragma once

#include <string>
#include <string_view>

#include "spark/functions/function.h"

// One alternative of Function::signature.
namespace bergy::spark {

// The last is for stored views. It ignores '!', and lets a string mix with others in E.
enum class Coercion : uint8_t { kNone, kSparks, kLoose };

// From the furthest miss to the nearest.
enum class Fit : uint8_t { kWrongCount, kWrongType, kUnlikeTypes, kUnlikeElements, kFits };

// Sets the binding's types and result if its arguments fit: as they are, or else coerced.
Fit MatchSignature(std::string_view signature, Coercion coercion, Binding& binding);

// For messages.
std::string DescribeParameters(std::string_view signature);

}  // namespace bergy::spark
