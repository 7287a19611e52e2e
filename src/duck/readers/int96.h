#pragma once

#include <cstdint>
#include <string_view>

#include "iceberg/spec/type.h"

// Parquet's old timestamp: nanoseconds from midnight, and then a Julian day.
namespace bergy {

// The value of the twelve bytes in `field`, which is a timestamp of any kind. Throws kInvalid if
// it does not fit.
int64_t ReadInt96(std::string_view bytes, const Field& field);

}  // namespace bergy
