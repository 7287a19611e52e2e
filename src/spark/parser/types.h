#pragma once

#include <string>
#include <string_view>

#include "iceberg/evolve/layout_change.h"
#include "iceberg/spec/ids.h"
#include "spark/parser/token_stream.h"
#include "spark/types/data_type.h"

// Types, and the other parts of a table's definition.
namespace bergy::spark {

DataType ParseType(TokenStream& in);

// A type, or a list of fields such as "a INT, b STRING", which is a struct.
DataType ParseSchema(std::string_view text);

// Such as DAY, or DAY TO SECOND.
DataType ParseIntervalFields(TokenStream& in);

// A type that a table can hold.
Type ParseTableType(TokenStream& in);

// What follows a column's name: its type, NOT NULL and COMMENT.
Field ParseField(TokenStream& in, std::string name);
void ParseFieldOptions(TokenStream& in, Field& field);

// What USING says of a new table.
void ApplyProvider(const std::string& provider, Properties& properties);

// A column, or a transform of one such as days(seen).
Term ParseTerm(TokenStream& in);
SortTerm ParseSortTerm(TokenStream& in);

}  // namespace bergy::spark
