#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/write/size_plan.h"

namespace bergy {

// Turns a stream of rows into data files, under the table's current schema, spec and
// properties. One thread feeds it; row groups are encoded on the workers.
//
// One file is open at a time, so memory does not grow with the number of partitions. Rows may come
// in any order, but each change of partition starts a new file: bring a partition's rows together.
class TableWriter {
 public:
  // `metadata` and `files`, which owns what is written, must outlive the writer.
  TableWriter(const TableMetadata& metadata, PendingFiles& files, WriteOptions options);
  ~TableWriter();

  // `rows` has the schema that ToArrowSchema gives for the table's columns.
  void Write(const std::shared_ptr<arrow::RecordBatch>& rows);

  // The files, closed and durable, in the order of their rows. None if there were no rows.
  std::vector<ContentFile> Finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy
