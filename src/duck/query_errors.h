#pragma once

#include <stdexcept>
#include <string>

#include "base/error.h"
#include "duck/duck.h"

namespace bergy {

// Throws DuckDB's error about a query in the user's terms, with its place in the user's text.
[[noreturn]] void ThrowQueryError(const duckdb::ErrorData& failure, const std::string& query);

// Does work that binds the query, and treats what DuckDB throws in the same way.
template <typename Work>
decltype(auto) WithQueryErrors(const std::string& query, const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& exception) {
    ThrowQueryError(duckdb::ErrorData(exception), query);
  }
}

}  // namespace bergy
