#pragma once

#include <string>
#include <string_view>

#include "iceberg/spec/type.h"

// How Spark's SQL spells things, for messages and for what SHOW and DESCRIBE print.
namespace bergy {

// As DESCRIBE has it: "struct<a:bigint>".
std::string SqlTypeName(const Type& type);

// As CREATE TABLE has it: "STRUCT<a: BIGINT NOT NULL>".
std::string SqlTypeDefinition(const Type& type);

// A field's type, with NOT NULL and COMMENT where they apply. A column's has DEFAULT too.
std::string SqlFieldDefinition(const Field& field);
std::string SqlColumnDefinition(const Field& column);

// The constant that a write gives a field that it leaves out. Empty if there is none.
std::string SqlDefault(const Field& field);

std::string SqlString(std::string_view text);

}  // namespace bergy
