#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <memory>

#include "duck/duck.h"

// Arrow's values as those of Spark's types. DuckDB's own import makes types that Spark lacks, and
// drops the nanoseconds of a timestamp that has a zone.
namespace bergy {

// A type that holds every value of the field. Throws kUnsupported if there is none.
LogicalType ImportedType(const arrow::Field& field);

// For one thread.
class ArrowImporter {
 public:
  // Fills flat `out`, of the ImportedType, from `start` on. Strings stay in Arrow's buffers.
  void Import(const arrow::Array& array, int64_t start, idx_t count, duckdb::Vector& out);

  // Call it between batches.
  void ForgetDictionaries() { dictionaries_.clear(); }

 private:
  void Values(const arrow::Array& array, duckdb::Vector& out);
  void Lookups(const arrow::DictionaryArray& array, duckdb::Vector& out);

  template <typename Lists>
  void Entries(const Lists& lists, duckdb::Vector& out);

  std::map<const arrow::ArrayData*, duckdb::Vector> dictionaries_;
};

}  // namespace bergy
