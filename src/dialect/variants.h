#pragma once

#include <optional>
#include <string>

#include "dialect/data_type.h"
#include "dialect/json.h"
#include "dialect/zone.h"
#include "format/variant.h"

// Variants, to and from other values.
namespace bergy::dialect {

// A number is a decimal if one holds it, and otherwise a double.
Variant ToVariant(const Json& json);

// A struct, or a map from strings, gives an object.
Variant ToVariant(const Literal& value, const DataType& type);

// The type of a primitive.
DataType TypeOf(const Variant& variant);

// Nothing if it cannot be cast.
std::optional<Literal> FromVariant(const Variant& variant, const DataType& type, const Zone& zone);

std::string ToJsonText(const Variant& variant, const Zone& zone);

}  // namespace bergy::dialect
