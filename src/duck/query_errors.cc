#include "duck/query_errors.h"

#include <optional>
#include <utility>

#include "base/text.h"

namespace bergy {

void ThrowQueryError(const duckdb::ErrorData& reported) {
  // DuckDB turns an error into JSON as a query ends.
  if (reported.Message().starts_with('{'))
    ThrowQueryError(duckdb::ErrorData(reported.RawMessage()));
  Error error = FromDuck(reported);
  const auto position = reported.ExtraInfo().find("position");
  const std::optional<int64_t> offset =
      position == reported.ExtraInfo().end() ? std::nullopt : ParseInteger(position->second);
  throw offset ? std::move(error).At(*offset) : std::move(error);
}

}  // namespace bergy
