#pragma once

#include "spark/functions/function.h"

namespace bergy::spark {

// A map of the call's result type, from keys and values in turn. Throws kInvalid if a key is NULL
// or comes twice.
Literal MakeMap(Literal::List entries, const Call& call);

}  // namespace bergy::spark
