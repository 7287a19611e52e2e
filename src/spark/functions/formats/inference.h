#pragma once

#include <string>
#include <string_view>

#include "spark/types/data_type.h"

// The types that the schema_of functions find. A struct's fields are in the order of their names.
namespace bergy::spark {

// The field of that name, which is added as void if it is missing.
DataType& FieldOf(DataType& record, const std::string& name);

// The type of two values in one place. Arrays and structs merge by their parts, void gives way, and
// `unlike` decides for any other two types that differ.
DataType Merged(DataType a, const DataType& b,
                DataType (*unlike)(const DataType&, const DataType&));

// An `unlike` for formats of text: the wider number or timestamp, and otherwise string.
DataType WiderOrString(const DataType& a, const DataType& b);

// Such as STRUCT<a: BIGINT, b: ARRAY<STRING>>.
std::string SchemaText(const DataType& type, std::string_view struct_word = "STRUCT");

// The type without structs that have no fields. Void becomes string, or is dropped too.
DataType SettledType(DataType type, bool drops_void);

// The narrowest decimal that holds the number as it is written, if there is one.
std::optional<DataType> DecimalTypeOf(std::string_view number);

}  // namespace bergy::spark
