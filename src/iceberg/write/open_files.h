#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/job_queue.h"
#include "iceberg/write/encoders/group_encoder.h"
#include "iceberg/write/file_names.h"
#include "iceberg/write/size_plan.h"

namespace bergy {

// Where a group's ends fall among rows that are sorted. A run is all the rows with one leading key,
// and a group is either whole runs or a part of one run.
struct RunEnds {
  bool starts_in_run = false;
  bool ends_in_run = false;
};

// Appends encoded groups to a file of their partition, and starts another when that is large
// enough.
class OpenFiles {
 public:
  // All but `sizes` must outlive this.
  OpenFiles(const TableMetadata& metadata, const GroupEncoder& encoder, PendingFiles& files,
            const WriteOptions& options, SizePlan sizes);

  void Append(const Partition& partition, const Rows& rows, EncodedGroup group, RunEnds ends);

  // The partition need not have a file.
  void Close(const Partition& partition);

  // All of them, durable, in the order in which they were closed.
  std::vector<ContentFile> Finish();

 private:
  bool IsFull(const GroupFile& file, int64_t next_size, RunEnds next) const;
  GroupFile& FileOf(const Partition& partition);
  void Collect(ContentFile entry);

  const GroupEncoder& encoder_;
  PendingFiles& files_;
  const WriteOptions& options_;
  const SizePlan sizes_;
  const int32_t sort_order_id_;
  FileNames names_;
  const size_t most_closing_;
  std::map<Partition, std::unique_ptr<GroupFile>> open_;
  JobQueue<ContentFile> closing_;  // which on an object store is when a small file is sent
  std::vector<ContentFile> written_;
};

}  // namespace bergy
