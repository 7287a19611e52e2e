#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/codec/deletion_vector.h"
#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"

// Delete files, closed and durable. A partition is that of the data files that the deletes are for,
// under whichever spec they were written.
namespace bergy {

// One file of position deletes, by the locations of data files. Throws kInvalid if there are none.
ContentFile WritePositionDeletes(const TableMetadata& metadata, PendingFiles& files,
                                 const Partition& partition,
                                 const std::map<std::string, PositionSet>& positions);

// Takes the sorted positions of one data file. Files come in the order of their locations.
using AddPositions = std::function<void(const std::string& data_file, std::vector<int64_t>)>;

// The same with the rows that `fill` adds, as `properties` ask, at the location that `name` gives
// for the format's extension.
ContentFile WritePositions(Properties properties, PendingFiles& files,
                           const std::function<std::string(const std::string&)>& name,
                           const Partition& partition,
                           const std::function<void(const AddPositions&)>& fill);

// The current schema's fields, less all that is not on the way to one of `equality_ids`. Throws
// kInvalid unless those are primitive fields outside any list or map.
std::vector<Field> EqualityFields(const TableMetadata& metadata,
                                  const std::vector<FieldId>& equality_ids);

// One file of equality deletes. `keys` has the ToArrowSchema of the EqualityFields. Throws kInvalid
// if it has no rows.
ContentFile WriteEqualityDeletes(const TableMetadata& metadata, PendingFiles& files,
                                 const Partition& partition,
                                 const std::vector<FieldId>& equality_ids,
                                 const std::shared_ptr<arrow::RecordBatch>& keys);

struct DeletedRows {
  std::string data_file;
  Partition partition;
  PositionSet positions;  // all that are deleted from the file, by earlier commits too
};

// A deletion vector for each of `deletes`, in the same order, many to a Puffin file.
std::vector<ContentFile> WriteDeletionVectors(const TableMetadata& metadata, PendingFiles& files,
                                              const std::vector<DeletedRows>& deletes);

}  // namespace bergy
