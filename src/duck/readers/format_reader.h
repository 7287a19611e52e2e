#pragma once

#include <duckdb/main/client_context.hpp>
#include <duckdb/planner/table_filter.hpp>
#include <memory>
#include <string>
#include <vector>

#include "duck/readers/projection.h"
#include "duck/readers/read_counts.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/io/file_io.h"

namespace bergy {

// Decodes the columns of one file as they are stored. It is all that FileReader needs to know of a
// file format.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  virtual std::vector<FileColumn> Columns() const = 0;

  // Called once, after Columns and before the rest, with the places there of those to decode. The
  // place after the last stands for each row's position. Where one names fields, its others may be
  // given as NULL.
  virtual void Select(const std::vector<duckdb::ColumnIndex>& columns) = 0;

  // As in FileReader. A slot is a place among the selected columns.
  virtual bool TryFilter(size_t /*slot*/, const duckdb::TableFilter& /*filter*/) { return false; }
  virtual void Skip(PositionSet positions, const PositionSet* only) = 0;
  virtual void Prepare() {}
  virtual idx_t parts() const = 0;

  // The first part from this row on, which starts a row group of Parquet or ends the file.
  virtual idx_t PartAt(int64_t /*row*/) const { throw Unsupported("only Parquet has row groups"); }

  class Cursor {
   public:
    virtual ~Cursor() = default;

    // Fills `rows`, which has the selected columns, with the next few or none. False at the end.
    virtual bool Decode(duckdb::DataChunk& rows) = 0;
  };

  // Thread-safe.
  virtual std::unique_ptr<Cursor> Start(idx_t first_part, idx_t end_part) = 0;
};

struct FormatSource {
  duckdb::ClientContext& context;
  std::string path;
  std::shared_ptr<InputFile> file;
  Workers fetchers;       // see FileIO
  int64_t recorded_rows;  // by the manifest
  ReadCounts& counts;
};

std::unique_ptr<FormatReader> OpenParquet(FormatSource source);
std::unique_ptr<FormatReader> OpenOrc(FormatSource source);
std::unique_ptr<FormatReader> OpenAvro(FormatSource source);

inline void RequireRows(int64_t found, int64_t recorded) {
  if (found < recorded) {
    throw Corrupt("it has {} of the {} rows that its manifest records", found, recorded);
  }
}

}  // namespace bergy
