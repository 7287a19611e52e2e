#pragma once

#include <optional>
#include <string>

#include "iceberg/codec/variant.h"
#include "spark/types/data_type.h"
#include "spark/types/json.h"
#include "spark/types/zone.h"

// Variants, to and from other values.
namespace bergy::spark {

// A number is a decimal if one holds it, and otherwise a double.
void AddJson(const JsonNode& json, VariantWriter& out);
std::string EncodeJson(const JsonNode& json);

// A struct, or a map from strings, gives an object.
Variant ToVariant(const Literal& value, const DataType& type);

// The type of a primitive.
DataType TypeOf(const Variant& variant);

// Nothing if it cannot be cast.
std::optional<Literal> FromVariant(const Variant& variant, const DataType& type, const Zone& zone);

std::string ToJsonText(const Variant& variant, const Zone& zone);

}  // namespace bergy::spark
