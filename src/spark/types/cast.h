#pragma once

#include <optional>
#include <string>

#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// Spark's CAST, between types for which CanCast holds.
namespace bergy::spark {

// Nothing if the value is malformed, or does not fit.
std::optional<Literal> TryCast(const Literal& value, const DataType& from, const DataType& to,
                               const Zone& zone);

// Throws kInvalid instead.
Literal Cast(const Literal& value, const DataType& from, const DataType& to, const Zone& zone);

// A value that is not NULL, as a string. Bytes stay as they are, and may not be UTF-8.
std::string ToText(const Literal& value, const DataType& type, const Zone& zone);

}  // namespace bergy::spark
