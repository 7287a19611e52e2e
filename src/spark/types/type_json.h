#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "spark/types/data_type.h"

// Types as Spark's DataFrames write them.
namespace bergy::spark {

// `named` reads a type that is just a name, such as "decimal(9,2)".
DataType TypeFromJson(std::string_view json,
                      const std::function<DataType(std::string_view)>& named);
std::string ToJson(const DataType& type);

// A field's metadata is a JSON object, which holds its comment too.
void SetMetadata(DataType& field, std::string_view json);
std::string MetadataOf(const DataType& field);

// What printSchema shows of a struct, down to this many levels.
std::string TreeOf(const DataType& row, int levels);

}  // namespace bergy::spark
