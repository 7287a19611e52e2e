#pragma once

#include "spark/functions/function.h"

// Spark's hashes of any number of values, by their types.
namespace bergy::spark {

Literal Murmur3(Call& call);
Literal XxHash64(Call& call);

}  // namespace bergy::spark
