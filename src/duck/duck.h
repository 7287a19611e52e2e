#pragma once

#include <duckdb/common/error_data.hpp>
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/common/types/value.hpp>
#include <duckdb/common/types/vector.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector/struct_vector.hpp>
#include <functional>
#include <optional>

#include "base/error.h"
#include "iceberg/spec/type.h"

// Types, values and errors, between Bergy's form and DuckDB's.
namespace bergy {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

LogicalType ToDuck(const Type& type);
duckdb::Value ToDuck(const Literal& value, const Type& type);

// The Iceberg type that holds all values of `type`, or that Spark would give it. Every nested field
// is optional, and has no id.
std::optional<Type> FromDuck(const LogicalType& type);

// For primitive values of types that ToDuck gives. `index` is a position in the vector's data.
Literal LiteralAt(const duckdb::UnifiedVectorFormat& vector, const LogicalType& type, idx_t index);
Literal FromDuck(const duckdb::Value& value);

inline duckdb::hugeint_t ToHugeint(Int128 value) {
  return {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
}

inline Int128 FromHugeint(duckdb::hugeint_t value) {
  return (Int128{value.upper} << 64) | value.lower;
}

// The name of a struct's field, or col1, col2 and so on if it has none.
std::string FieldName(const LogicalType& type, size_t index);

// How Spark spells a type.
std::string SparkTypeName(const LogicalType& type);

// A struct's fields, a list's element, or a map's key and value, as in Type::fields.
std::vector<LogicalType> ChildTypes(const LogicalType& type);
duckdb::Vector& Child(duckdb::Vector& flat, size_t index);

// A flat vector of `count` values, which are yet to be set.
duckdb::Vector NewVector(const LogicalType& type, idx_t count);

// Gives `target` the size, nulls and list lengths of `source`, which is nested in the same way and
// which this flattens. `fill` is called to produce each child of the target, with its count of
// values.
void ConvertNested(duckdb::Vector& source, duckdb::Vector& target, idx_t count,
                   const std::function<void(size_t, duckdb::Vector&, idx_t)>& fill);

// The same bits as another type. Bytes that become a string must be UTF-8.
void Reinterpret(duckdb::Vector& source, duckdb::Vector& target, idx_t count);

// DuckDB keeps only its own exceptions whole, so an Error crosses it in one of those.
[[noreturn]] void ThrowInDuck(const Error& error);
Error FromDuck(const duckdb::ErrorData& error);

// Wraps code that DuckDB calls.
template <typename Work>
decltype(auto) Guarded(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    ThrowInDuck(error);
  }
}

}  // namespace bergy
