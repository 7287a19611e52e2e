#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "iceberg/spec/table_metadata.h"
#include "iceberg/write/rows.h"

// Which partition each row is in, and where sorted rows move from one key to the next.
namespace bergy {

// A transform of a column.
struct RowKey {
  Leaf source;
  Transform transform;
};

class Partitioner {
 public:
  // For the table's current spec. Throws kUnsupported if it has an unknown transform.
  explicit Partitioner(const TableMetadata& metadata);

  struct Stretch {
    Partition partition;
    int32_t first = 0;
    int32_t count = 0;
  };

  struct Dealt {
    std::shared_ptr<arrow::RecordBatch> rows;
    std::vector<Stretch> stretches;  // of those rows, in order
  };

  // Brings each partition's rows together, in the order in which they came. There is at least
  // one. Thread-safe.
  Dealt Deal(std::shared_ptr<arrow::RecordBatch> rows) const;

 private:
  int32_t spec_id_;
  std::vector<std::optional<RowKey>> keys_;  // nothing for a void field
};

// The first key of the table's sort order that can differ within a partition, if there is one.
std::optional<RowKey> LeadingSortKey(const TableMetadata& metadata);

// The rows from `first` up to, but not including, `end`.
struct Run {
  int64_t first = 0;
  int64_t end = 0;
};

// All the rows with the same key as `row`, among rows that are sorted by that key.
Run RunAround(const Rows& rows, const RowKey& key, int64_t row);

}  // namespace bergy
