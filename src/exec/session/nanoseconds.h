#pragma once

#include <cstddef>
#include <optional>

#include "iceberg/spec/schema.h"
#include "spark/parser/token_stream.h"

// As in Spark, TIMESTAMP '...' keeps only microseconds. Beside a column that has nanoseconds, it
// would store another value than it shows, or match other rows.
namespace bergy::sql {

// The place of the first such literal, from here on, that loses a digit.
std::optional<size_t> FindCutTimestamp(const TokenStream& in);

// Throws kInvalid, at the literal, if a column at any depth has nanoseconds.
void RefuseCutTimestamp(size_t literal, const Schema& schema);

}  // namespace bergy::sql
