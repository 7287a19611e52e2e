#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "iceberg/write/open_files.h"
#include "iceberg/write/row_keys.h"

namespace bergy {

// Cuts rows into groups, which wait here while the workers encode them, and then go to their files.
// A group leaves only when room is needed, never because it happens to be ready, so the same rows
// and options always give the same files.
class GroupQueue {
 public:
  // All but `sizes` must outlive this.
  GroupQueue(const TableMetadata& metadata, GroupEncoder& encoder, PendingFiles& files,
             const WriteOptions& options, SizePlan sizes);

  // A change of partition ends the group, but not the file.
  void Add(const Partition& partition, std::shared_ptr<arrow::RecordBatch> rows);

  // As in TableWriter.
  void Copy(const Partition& partition, StoredGroup stored, Rows others);

  void EndGroup();
  void EndFile(const Partition& partition);
  std::vector<ContentFile> Finish();

 private:
  struct Group {
    Rows rows;
    Partition partition;
    RunEnds ends;
    std::optional<StoredGroup> stored;  // that some of its columns are copied from
    bool is_last_of_file = false;
    EncodedGroup encoded;
    std::list<Job> jobs;  // last, so that they end before what they use

    int64_t bytes() const { return rows.bytes() + (stored ? stored->size : 0); }
  };

  int64_t Capacity() const;
  void CutFullGroups();
  Group Cut(Group& rest, int64_t count) const;
  void Submit(Group group);
  void Start(Group waiting, std::list<Group>::iterator before);
  void RetireOldest();
  void SetRatio(const Rows& rows, const EncodedGroup& encoded);
  void Split(Group group);

  GroupEncoder& encoder_;
  const WriteOptions& options_;
  const SizePlan sizes_;
  const std::optional<RowKey> sort_key_;
  const Workers copiers_;
  OpenFiles files_;

  std::optional<double> ratio_;  // of encoded size to size in memory, lately
  Group filling_;
  std::list<Group> queue_;
  int64_t queued_bytes_ = 0;
  int64_t queued_weight_ = 0;
};

}  // namespace bergy
