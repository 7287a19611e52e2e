#pragma once

#include "duck/duck.h"

namespace bergy {

[[noreturn]] void ThrowQueryError(const duckdb::ErrorData& reported);

// Wraps code that calls DuckDB.
template <typename Work>
decltype(auto) WithQueryErrors(const Work& work) {
  try {
    return work();
  } catch (const duckdb::Exception& exception) {
    ThrowQueryError(duckdb::ErrorData(exception));
  }
}

}  // namespace bergy
