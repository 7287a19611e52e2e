#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/write/encoders/group_encoder.h"
#include "iceberg/write/size_plan.h"

namespace bergy {

// Turns a stream of rows into data files, under the table's current schema, spec and properties.
// One thread feeds it; row groups are encoded on the workers.
//
// Rows may come in any order. Unless the options say that they are grouped, those of a partitioned
// table wait, on disk if they must, so that each partition still gets few files of large groups.
class TableWriter {
 public:
  // `metadata` and `files`, which owns what is written, must outlive the writer.
  TableWriter(const TableMetadata& metadata, PendingFiles& files, WriteOptions options);
  ~TableWriter();

  // `rows` has the schema that ToArrowSchema gives for the table's columns.
  void Write(const std::shared_ptr<arrow::RecordBatch>& rows);

  // The same for rows that are to follow, where memory allows, those that are carried over.
  void WriteLater(const std::shared_ptr<arrow::RecordBatch>& rows);

  // Carries over rows of a file. A partition's files come together.
  void Carry(const Partition& partition, const std::shared_ptr<arrow::RecordBatch>& rows);

  // Carries over a row group whole. Where `group` says that a column cannot be copied, its values
  // are in `others`, whose other columns have Arrow's null type.
  void Carry(const Partition& partition, StoredGroup group, Rows others);

  // The groups of a data file, for Carry, or none. Nothing can be copied of one that is too large,
  // or that is better merged with others. `is_alone` says that the partition has no other file to
  // carry over. Thread-safe.
  std::vector<StoredGroup> GroupsOf(FileIO& io, const ContentFile& file, bool is_alone) const;

  const WriteOptions& options() const;

  // The most that the `others` of a group may take. With more, it must be carried as rows.
  int64_t RoomBeside(const StoredGroup& group) const;

  // What is carried over next starts a new file.
  void EndFile();

  // The files, closed and durable. Those of a partition are in the order of their rows. None if
  // there were no rows.
  std::vector<ContentFile> Finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy
