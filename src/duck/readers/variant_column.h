#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/readers/projection.h"
#include "iceberg/codec/variant.h"

namespace bergy {

// A variant as a file stores it: a struct of its `metadata`, and of a `value`, a `typed_value` or
// both. Parquet's rules for shredding say how those two make one value.
class VariantColumn {
 public:
  // Throws kCorrupt if the column is no such struct.
  explicit VariantColumn(const FileColumn& column);

  // Gives `target` each row's metadata followed by its value.
  void Assemble(duckdb::Vector& source, duckdb::Vector& target, idx_t count) const;

 private:
  // One value, at any depth.
  struct Shredded {
    explicit Shredded(const FileColumn& group);

    // Nothing for a field that an object lacks. `group` is flat all the way down.
    std::optional<Variant> At(duckdb::Vector& group, idx_t row, std::string_view metadata) const;
    Variant TypedAt(duckdb::Vector& values, idx_t row, std::string_view metadata) const;

    std::string name;
    std::optional<size_t> value;  // places in the group
    std::optional<size_t> typed;
    Type type;                       // of `typed_value`, with no fields
    std::vector<Shredded> children;  // an object's fields, or an array's element
  };

  size_t metadata_;
  Shredded root_;
};

}  // namespace bergy
