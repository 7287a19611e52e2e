#pragma once

#include <arrow/type_fwd.h>

#include <duckdb/main/client_context.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "duck/arrow/column_builder.h"

namespace bergy {

// What DuckDB's rows are to become.
struct BatchForm {
  // The form that TableWriter takes, for rows that have just the types of `fields`.
  static BatchForm ForTable(std::vector<Field> fields, int64_t most_bytes, bool keeps_memory);

  // For a host, a field is of type unknown where a table has no such type.
  std::vector<Field> fields;
  std::shared_ptr<arrow::Schema> schema;
  size_t most_bytes = 0;  // a batch is full once it has so many
  bool is_for_table = false;
  bool keeps_memory = true;  // once it is freed, for later batches
  bool keeps_types = false;  // the schema suits the vectors as they are, whatever the fields say
};

// Fills one Arrow batch after another, on one thread.
class BatchBuilder {
 public:
  // `form` must outlive the builder. `rows` is how many there will be, if that is roughly known.
  BatchBuilder(duckdb::ClientContext& context, const BatchForm& form,
               std::optional<idx_t> rows = std::nullopt);

  // Throws kInvalid, naming the column, for a value that its field cannot hold.
  void Append(duckdb::DataChunk& rows);

  bool is_empty() const { return rows_ == 0; }
  bool is_full() const { return rows_ > 0 && rows_ >= most_rows(); }
  size_t bytes() const;

  // There must be some rows.
  std::shared_ptr<arrow::RecordBatch> Finish();

 private:
  struct Column {
    size_t place = 0;  // among the fields
    LogicalType type;
    ColumnBuilder builder;
  };

  idx_t most_rows() const;

  duckdb::ClientContext& context_;
  const BatchForm& form_;
  std::optional<idx_t> all_rows_;
  Room room_;
  std::vector<Column> columns_;
  idx_t rows_ = 0;
  idx_t earlier_rows_ = 0;
  size_t earlier_bytes_ = 0;
  idx_t fitting_rows_ = 0;  // in a batch, if they are like those so far
};

}  // namespace bergy
