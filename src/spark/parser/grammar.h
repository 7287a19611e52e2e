#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spark/parser/token_stream.h"
#include "spark/plan/relation.h"

// The rules for expressions and queries. Each takes its tokens from the stream, or throws.
namespace bergy::spark {

// expressions.cc
plan::Expression ParseExpression(TokenStream& in);
std::vector<plan::Expression> ParseExpressions(TokenStream& in);
plan::Expression ParseValue(TokenStream& in);  // with no AND, OR, NOT, IN, IS or the like
plan::Expression ParsePrimary(TokenStream& in);
plan::Expression ParseAliased(TokenStream& in);  // as in a select list
plan::SortKey ParseSortKey(TokenStream& in);

// literals.cc
std::optional<plan::Expression> ParseLiteral(TokenStream& in);
plan::Expression ParseNumber(TokenStream& in, const std::string& sign);

// calls.cc
std::string FunctionName(std::vector<std::string> parts);  // as plan::Call has it
plan::Expression ParseCall(TokenStream& in, const Name& name);
std::optional<plan::Expression> ParseKeywordCall(TokenStream& in);
plan::Expression ParseArgument(TokenStream& in, std::string_view naming = "=>|:=");
plan::Window ParseWindow(TokenStream& in);

// queries.cc
bool AtQuery(const TokenStream& in, size_t ahead = 0);
bool AtSubquery(const TokenStream& in);
plan::Relation ParseQuery(TokenStream& in);
plan::With ParseWith(TokenStream& in);  // empty if no WITH comes next
plan::Relation ParseQueryAfter(TokenStream& in, plan::With with);

// sources.cc
plan::Relation ParseFrom(TokenStream& in);
plan::Relation ParseSource(TokenStream& in);  // one item of FROM, with no joins
plan::Relation ParseTable(TokenStream& in);
plan::Relation ParseValues(TokenStream& in);
plan::Relation ParseLateralView(TokenStream& in, plan::Relation input);
bool AtAlias(const TokenStream& in);
std::optional<std::string> ParseAlias(TokenStream& in);
std::vector<std::string> ParseColumnNames(TokenStream& in);  // in parentheses

// reshaping.cc. Applies PIVOT or UNPIVOT to `input`, if one comes next.
bool ParseReshaping(TokenStream& in, plan::Relation& input);

}  // namespace bergy::spark
