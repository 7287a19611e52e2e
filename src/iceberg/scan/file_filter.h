#pragma once

#include <functional>
#include <map>
#include <vector>

#include "iceberg/scan/column_range.h"

namespace bergy {

// Says which rows of a manifest, a partition or a file match a predicate, from metadata alone.
//
// The predicate is never rewritten for a spec. Each partition value is turned back into a range of
// its source column instead, so one evaluator serves for pruning and for proving that all match.
class FileFilter {
 public:
  FileFilter(const Predicate& predicate, const TableMetadata& metadata);

  Match Test(const ManifestFile& manifest) const;
  Match Test(const Partition& partition) const;

  // For data files: the metrics of a delete file do not describe the rows that it deletes.
  Match Test(const ContentFile& file) const;

 private:
  // A partition field that is made from a tested column.
  struct Derived {
    size_t position = 0;
    Transform transform;
    Type type;
    Predicate buckets;  // for equality through a bucket transform: the test of the bucket
  };

  struct Node {
    Predicate test;  // without its operands
    Type type;
    std::map<int32_t, std::vector<Derived>> derived;  // by spec id
    std::vector<Node> operands;
  };

  using PartitionRange = std::function<ColumnRange(const Derived&)>;

  static Node Compile(const Predicate& predicate, const TableMetadata& metadata);
  static Match Test(const Node& node, int32_t spec_id, const PartitionRange& partition,
                    const ContentFile* file);

  Node root_;
};

}  // namespace bergy
