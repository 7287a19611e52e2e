#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/type.h"
#include "spark/plan/bound_relation.h"

namespace bergy {

// Takes rows a value at a time. Each column of a row that is wanted must be set, once, and no
// other.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual bool Wants(size_t column) const = 0;
  virtual void Set(size_t column, const Literal& value) = 0;
  virtual void SetString(size_t column, std::string_view utf8) = 0;
  virtual void EndRow() = 0;
};

// Rows that code outside the engine makes on demand. They come in parts, which a query reads on
// several threads and keeps in order.
struct RowFeed final : bound::RowSource {
  size_t parts = 0;
  int64_t rows = 0;
  std::function<void(size_t part, RowSink& sink)> read;
};

}  // namespace bergy
