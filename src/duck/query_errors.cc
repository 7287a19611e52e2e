#include "duck/query_errors.h"

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "duck/print/sql_text.h"

namespace bergy {
namespace {

// DuckDB turns an error into JSON as a query ends, and its parser does so too.
duckdb::ErrorData Unwrapped(const duckdb::ErrorData& error) {
  const bool is_json = error.Type() == duckdb::ExceptionType::PARSER
                           ? error.RawMessage().starts_with('{')
                           : error.Message().starts_with('{');
  return is_json ? Unwrapped(duckdb::ErrorData(error.RawMessage())) : error;
}

// Replaces the messages that speak of DuckDB's settings and internals.
Error Reworded(Error error) {
  const std::string message = error.what();
  if (message.starts_with("Max expression depth")) return Invalid("the statement nests too deeply");
  if (message.starts_with("zero-length delimited"))
    return Unsupported("a column or a field with an empty name is not supported");
  if (message.starts_with("More than one row returned by a subquery"))
    return Invalid("a subquery that is used as a value returned more than one row");
  if (message.starts_with("Cannot extract field")) {
    return std::move(error).WithHint(
        "for a field of each struct in an array, use transform(items, x -> x.field)");
  }
  // An assigned value is checked by binding it in a WHERE clause.
  constexpr std::string_view kNotInWhere = "WHERE clause cannot contain";
  if (message.starts_with(kNotInWhere)) {
    return Invalid("a condition or an assigned value cannot contain{}",
                   message.substr(kNotInWhere.size()));
  }
  return error;
}

}  // namespace

void ThrowQueryError(const duckdb::ErrorData& reported, const std::string& query) {
  const duckdb::ErrorData failure = Unwrapped(reported);
  Error error = FromDuck(failure);
  const auto& extra = failure.ExtraInfo();
  const auto get = [&](const char* key) { return extra.contains(key) ? extra.at(key) : ""; };
  const std::vector<std::string> candidates = Split(get("candidates"), ',');
  if (get("error_subtype") == "COLUMN_NOT_FOUND") {
    error = NotFound("column {} does not exist", get("name"))
                .WithHint(Suggestion(get("name"), candidates));
  } else if (get("error_subtype") == "MISSING_ENTRY" && get("type").ends_with("Function")) {
    error = NotFound("function {} does not exist, or is not supported", get("name"))
                .WithHint(Suggestion(get("name"), candidates));
  }
  error = Reworded(std::move(error));
  const std::optional<int64_t> position = ParseInteger(get("position"));
  const std::optional<size_t> offset =
      position ? engine_sql::FindMark(query, *position) : std::nullopt;
  throw offset ? std::move(error).At(*offset) : std::move(error);
}

}  // namespace bergy
