#pragma once

#include "iceberg/evolve/layout_change.h"
#include "spark/parser/token_stream.h"

// The grammar of types, columns and transforms, which several statements share.
namespace bergy::sql {

// By Spark's names, and TIME, UUID and FIXED(n). TINYINT and SMALLINT give int.
Type ParseType(TokenStream& parser);

// What follows a column's name: its type, NOT NULL and COMMENT.
Field ParseField(TokenStream& parser, std::string name);

// Just NOT NULL and COMMENT.
void ParseFieldOptions(TokenStream& parser, Field& field);

// A column, or a transform of one such as days(ts) or bucket(16, id).
Term ParseTerm(TokenStream& parser);

// A term, with ASC or DESC and NULLS FIRST or LAST.
SortTerm ParseSortTerm(TokenStream& parser);

// A folder in quotes, as an absolute location.
std::string ParseLocation(TokenStream& parser);

}  // namespace bergy::sql
