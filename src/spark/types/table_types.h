#pragma once

#include <optional>
#include <string>

#include "spark/types/data_type.h"

// Spark's types and Iceberg's, nested ones included, and what may go into a column.
namespace bergy::spark {

// A struct with no fields says nothing, and reads as an int that is NULL.
DataType TypeOf(const Type& type);
DataType TypeOf(const Field& field);

// A field with no id, if a table can hold the type. It keeps NOT NULL and comments, at any depth.
std::optional<Field> ToField(std::string name, const DataType& type);

// The type with NULL allowed at every depth, and with no comments.
DataType AsNullable(DataType type);

// Allows NULL in `type` wherever `other`, which has the same shape, does.
void AllowNullsOf(const DataType& other, DataType& type);

// Whether the type, or one within it, is of this kind.
bool Holds(const DataType& type, Kind kind);

// As CAST spells it, such as ARRAY<INT>.
std::string ToSql(const DataType& type);

}  // namespace bergy::spark
