#pragma once

#include <deque>

#include "duck/duck.h"
#include "spark/functions/batch.h"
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
    std::vector<int64_t> amounts;
    std::vector<spark::Column> children;
    spark::Parts parts;
  };

  spark::Column InPlace(const duckdb::Vector& vector);
  spark::Column Copied(const duckdb::Vector& vector, idx_t size, bool is_boxed);

  std::deque<Backing> backings_;
  std::vector<spark::Column> columns_;
};

// Runs a function on each row. `result` must be flat.
void RunOnVectors(const spark::Function& function, spark::Call& call,
                  std::span<const duckdb::Vector* const> arguments, idx_t size,
                  duckdb::Vector& result);

// The columns of a call's input, but for the first, which says what is called.
std::vector<const duckdb::Vector*> ArgumentVectors(const duckdb::DataChunk& input);

}  // namespace bergy
