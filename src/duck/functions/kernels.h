#pragma once

#include "duck/duck.h"
#include "spark/functions/function.h"

namespace bergy {

// Runs a function that has a kernel on the columns of `input` from `first_argument` on. `result`
// must be flat, and may be left as a dictionary.
void RunKernel(const spark::Function& function, spark::Call& call, duckdb::DataChunk& input,
               size_t first_argument, duckdb::Vector& result);

}  // namespace bergy
