#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/type.h"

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
class RowFeed {
 public:
  using Reader = std::function<void(size_t part, RowSink& sink)>;

  RowFeed(std::vector<Field> fields, size_t part_count, int64_t row_count, Reader reader);
  RowFeed(const RowFeed&) = delete;
  RowFeed& operator=(const RowFeed&) = delete;
  ~RowFeed();

  // The text by which a FROM clause reads the rows, while the feed lives.
  std::string From() const;

  const std::vector<Field> columns;
  const size_t parts;
  const int64_t rows;
  const Reader read;

 private:
  std::string id_;
};

}  // namespace bergy
