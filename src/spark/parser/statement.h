#pragma once

#include "spark/parser/token_stream.h"
#include "spark/plan/statement.h"

namespace bergy::spark {

// Takes all of the stream's tokens.
plan::Statement ParseStatement(TokenStream& in);

}  // namespace bergy::spark
