#pragma once

#include <duckdb/main/client_context.hpp>
#include <duckdb/planner/table_filter.hpp>
#include <memory>
#include <vector>

#include "duck/readers/projection.h"
#include "duck/readers/read_counts.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/io/file_io.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Reads some of a table's fields from one data or delete file. Errors name the file. Once it is set
// up, many cursors may read at once.
class FileReader {
 public:
  // A field with id kPositionId gives each row's position in the file. `mapping` and `counts`
  // may be null.
  FileReader(duckdb::ClientContext& context, FileIO& io, const ContentFile& file,
             const std::vector<Field>& fields, const Constants& constants,
             const NameMapping* mapping, ReadCounts* counts = nullptr);
  ~FileReader();

  // Whether the file itself has the field with this id, at any depth.
  bool Stores(FieldId id) const;

  // Drops the rows where `fields[index]` fails `filter`, if the file can do that before decoding
  // them. Returns whether it can.
  bool TryFilter(size_t index, const duckdb::TableFilter& filter);

  // Drops the rows at `positions`, and those that are not in `only`, unless that is null. It
  // must outlive the reader.
  void Skip(PositionSet positions, const PositionSet* only);

  // The parts that can be read separately. The first call ends the setting up.
  idx_t parts() const;

  // As in FormatReader.
  idx_t PartAt(int64_t row) const;

  class Cursor {
   public:
    Cursor(FileReader& reader, idx_t first_part, idx_t end_part);
    ~Cursor();

    // The next rows, with a column for each field, or null at the end.
    duckdb::DataChunk* Next();

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bergy
