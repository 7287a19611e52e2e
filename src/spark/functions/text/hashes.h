#pragma once

#include "spark/functions/column.h"
#include "spark/functions/function.h"

// Spark's hashes of any number of values, by their types.
namespace bergy::spark {

int32_t Murmur3(Others values, Call& call);
int64_t XxHash64(Others values, Call& call);

// The second of those, of one value.
uint64_t XxHash64Of(std::string_view bytes);
uint64_t XxHash64Of(const Literal& value, const DataType& type);

}  // namespace bergy::spark
