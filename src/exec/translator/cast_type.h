#pragma once

#include <string>
#include <string_view>

#include "spark/parser/token_stream.h"
#include "spark/types/data_type.h"

// The types of values, which are more than those of columns.
namespace bergy::sql {

struct CastType {
  std::string sql;   // the engine's
  std::string name;  // Spark's
};

CastType ParseCastType(TokenStream& parser);

// A type, or the fields of a struct as in "a INT, b STRING".
CastType ParseSchema(std::string_view text);

// Such as DAY, or DAY TO SECOND.
spark::DataType ParseIntervalFields(TokenStream& parser);

}  // namespace bergy::sql
