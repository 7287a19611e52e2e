#include "iceberg/scan/delete_index.h"

#include <algorithm>

#include "base/error.h"

namespace bergy {

DeleteIndex::DeleteIndex(const TableMetadata& metadata, std::vector<ManifestEntry> deletes) {
  std::ranges::stable_sort(deletes, std::greater(), &ManifestEntry::sequence_number);
  for (ManifestEntry& each : deletes) {
    const auto entry = std::make_shared<const ManifestEntry>(std::move(each));
    const ContentFile& file = entry->file;
    const std::optional<std::string> data_file = ReferencedDataFile(file);
    if (file.content == FileContent::kEqualityDeletes) {
      const bool global = IsGlobalDelete(metadata, file);
      (global ? global_equalities_ : equalities_by_partition_[file.partition]).push_back(entry);
    } else if (!data_file) {
      positions_by_partition_[file.partition].push_back(entry);
    } else if (!file.is_deletion_vector()) {
      positions_by_file_[*data_file].push_back(entry);
    } else if (!vectors_.try_emplace(*data_file, entry).second) {
      throw Corrupt("data file {} has more than one deletion vector", *data_file);
    }
  }
}

std::vector<SharedEntry> DeleteIndex::DeletesFor(const ManifestEntry& data) const {
  std::vector<SharedEntry> found;
  const auto take = [&](const Entries& entries, bool same_commit_counts) {
    for (const SharedEntry& entry : entries) {
      const auto order = entry->sequence_number <=> data.sequence_number;
      if (order < 0 || (order == 0 && !same_commit_counts)) break;
      found.push_back(entry);
    }
  };
  const auto take_from = [&](const auto& index, const auto& key, bool same_commit_counts) {
    if (const auto place = index.find(key); place != index.end()) {
      take(place->second, same_commit_counts);
    }
  };

  const auto vector = vectors_.find(data.file.path);
  if (vector != vectors_.end() && vector->second->sequence_number >= data.sequence_number) {
    found.push_back(vector->second);
  } else {
    take_from(positions_by_file_, data.file.path, true);
    take_from(positions_by_partition_, data.file.partition, true);
  }
  take_from(equalities_by_partition_, data.file.partition, false);
  take(global_equalities_, false);
  return found;
}

}  // namespace bergy
