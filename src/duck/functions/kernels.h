#pragma once

#include "duck/duck.h"
#include "spark/functions/kernel.h"
#include "spark/plan/bound_expression.h"

namespace bergy {

// For running this call of a function. It has the values of the operands that are literals.
spark::Call CallFor(const bound::Node& node, const spark::Zone& zone);

// A function's arguments as its kernel reads them. The vectors must outlive it.
class ColumnViews {
 public:
  ColumnViews(const spark::Function& function, std::span<const duckdb::Vector* const> arguments,
              idx_t size);

  std::span<const spark::Column> columns() const { return columns_; }

 private:
  // What a Column points into.
  struct Backing {
    duckdb::UnifiedVectorFormat format;
    std::vector<Literal> boxed;
  };

  static spark::Column View(const duckdb::Vector& vector, idx_t size, bool is_boxed,
                            Backing& backing);

  std::vector<Backing> backings_;
  std::vector<spark::Column> columns_;
};

// Runs a function that has a kernel on the columns of `input` from `first_argument` on. `result`
// must be flat, and may be left as a dictionary.
void RunKernel(const spark::Function& function, spark::Call& call, duckdb::DataChunk& input,
               size_t first_argument, duckdb::Vector& result);

}  // namespace bergy
