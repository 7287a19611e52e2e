#include "upkeep/survey.h"

#include <algorithm>
#include <set>

#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/properties.h"

namespace bergy {

Survey::Survey(const Host& host, const Table& surveyed, std::vector<FieldId> columns)
    : table(surveyed), manifests(ReadManifestList(table, metadata().Head())) {
  host.Report("Reading manifests", 0);
  tasks = PlanScan(table, metadata().Head(), {}, host.workers, std::move(columns)).tasks;
  std::set<const ManifestEntry*> used;
  for (const ScanTask& task : tasks) {
    const ContentFile& file = task.data.file;
    partitions[file.partition].push_back(&file);
    bytes += file.size;
    rows += file.record_count;
    int64_t positional = 0;
    for (const SharedEntry& entry : task.deletes) {
      used.insert(entry.get());
      positional += entry->file.content == FileContent::kPositionDeletes ? 1 : 0;
    }
    deletes.most_on_one_file = std::max(deletes.most_on_one_file, positional);
  }
  for (const ManifestEntry& entry : ReadLiveDeletes(table, metadata().Head())) {
    const ContentFile& file = entry.file;
    ++delete_files;
    deletes.rows += file.record_count;
    if (file.content == FileContent::kEqualityDeletes) {
      ++deletes.equality_files;
    } else if (!file.is_deletion_vector()) {
      ++deletes.position_files;
      if (!ReferencedDataFile(file)) deletes.unscoped_rows += file.record_count;
    }
  }
  deletes.dangling = delete_files - std::ssize(used);
}

bool Survey::IsHeavy(int64_t count) const {
  return count > 0 && static_cast<double>(count) >= kHeavyDeletes * static_cast<double>(rows);
}

std::map<int32_t, int64_t> Survey::CrowdedSpecs(int64_t least) const {
  struct Total {
    int64_t count = 0;
    int64_t bytes = 0;
  };
  std::map<std::pair<int32_t, ManifestContent>, Total> totals;
  for (const ManifestFile& manifest : manifests) {
    Total& total = totals[{manifest.spec_id, manifest.content}];
    ++total.count;
    total.bytes += manifest.length;
  }
  const int64_t target = GetInteger(metadata().properties, property::kManifestSize);
  std::map<int32_t, int64_t> crowded;
  for (const auto& [key, total] : totals) {
    if (total.count >= least && IsWorthMerging(total.count, total.bytes, target))
      crowded[key.first] += total.count;
  }
  return crowded;
}

int64_t FilesFor(int64_t bytes, int64_t target) {
  return std::max<int64_t>(bytes - 1, 0) / target + 1;
}

bool IsWorthMerging(int64_t files, int64_t bytes, int64_t target) {
  return files > 2 * FilesFor(bytes, target);
}

}  // namespace bergy
