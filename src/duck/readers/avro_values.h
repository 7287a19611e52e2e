#pragma once

#include <vector>

#include "duck/readers/projection.h"
#include "iceberg/codec/avro.h"

namespace bergy {

// Decodes the values of one type of an Avro schema into DuckDB's vectors.
class AvroValues {
 public:
  // `node` must outlive this. Throws kUnsupported for a union that is not an optional type.
  explicit AvroValues(const avro::Node& node);

  FileColumn Describe() const;

  // `out` is flat, of the described type, and has room for `row`.
  void Read(avro::Decoder& in, duckdb::Vector& out, idx_t row) const;

 private:
  void ReadEntries(avro::Decoder& in, duckdb::Vector& out, idx_t row) const;

  const avro::Node* node_;
  const avro::Node* value_;  // the same, or its branch that is not null
  LogicalType type_;         // only the id, if it is nested
  int64_t factor_ = 1;       // from a time's unit to the type's
  std::vector<AvroValues> children_;
};

}  // namespace bergy
