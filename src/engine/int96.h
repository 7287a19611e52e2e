#pragma once

#include <cstdint>
#include <string_view>

#include "format/type.h"

// Parquet's old timestamp: nanoseconds from midnight, and then a Julian day.
namespace bergy {

// A field that has this among its extras refuses nanoseconds that it cannot hold. That of a table
// drops them, as in every other engine.
inline constexpr const char* kExactInt96 = "bergy exact";

// The value of the twelve bytes in `field`, which is a timestamp of any kind. Throws kInvalid if
// it does not fit.
int64_t ReadInt96(std::string_view bytes, const Field& field);

}  // namespace bergy
