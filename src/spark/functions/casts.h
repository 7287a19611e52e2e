#pragma once

#include "spark/functions/function.h"

namespace bergy::spark {

// A loop that does what TryCast does to the first argument, and gives NULL for nothing. It is null
// for a pair of types that is too rare to have one.
decltype(Kernel::loop) FindCastLoop(const DataType& from, const DataType& to);

}  // namespace bergy::spark
