#pragma once

#include <duckdb/main/client_context.hpp>
#include <optional>

#include "duck/duck.h"
#include "spark/types/data_type.h"
#include "spark/types/zone.h"

// Types and values, between the dialect's form and DuckDB's.
namespace bergy {

// A type that only DuckDB has, such as an unsigned one, gives Spark's nearest, if there is one.
std::optional<spark::DataType> FindDataType(const LogicalType& type);

// The same, and throws kUnsupported if there is none.
spark::DataType ToDataType(const LogicalType& type);
// The fields of a struct get other names if theirs are empty or repeat.
LogicalType ToDuck(const spark::DataType& type);
duckdb::Value ToDuck(const Literal& value, const LogicalType& type);

spark::Zone SessionZone(duckdb::ClientContext& context);

// The values of a vector whose type is one that ToDuck gives. It must outlive the reader.
class ValueReader {
 public:
  explicit ValueReader(const duckdb::Vector& vector);

  Literal At(idx_t row) const { return At(format_, row); }

 private:
  static Literal At(const duckdb::RecursiveUnifiedVectorFormat& format, idx_t row);

  duckdb::RecursiveUnifiedVectorFormat format_;
};

// Sets one row of a flat vector of such a type.
void WriteValue(const Literal& value, duckdb::Vector& flat, idx_t row);

}  // namespace bergy
