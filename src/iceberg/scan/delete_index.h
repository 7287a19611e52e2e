#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "iceberg/spec/manifest.h"

namespace bergy {

using SharedEntry = std::shared_ptr<const ManifestEntry>;

// Finds the delete files that apply to a data file, by the spec's rules of scope and sequence.
class DeleteIndex {
 public:
  // `deletes` are live entries of delete manifests. Throws kCorrupt if a data file has two deletion
  // vectors.
  DeleteIndex(const TableMetadata& metadata, std::vector<ManifestEntry> deletes);

  // A deletion vector stands in for all the file's position delete files.
  std::vector<SharedEntry> DeletesFor(const ManifestEntry& data) const;

 private:
  using Entries = std::vector<SharedEntry>;  // newest first

  std::unordered_map<std::string, SharedEntry> vectors_;
  std::unordered_map<std::string, Entries> positions_by_file_;
  std::map<Partition, Entries> positions_by_partition_;
  std::map<Partition, Entries> equalities_by_partition_;
  Entries global_equalities_;
};

}  // namespace bergy
