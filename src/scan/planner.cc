#include "scan/planner.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "scan/file_filter.h"
#include "scan/snapshot_files.h"

namespace bergy {

bool ScanTask::has(FileContent content) const {
  return std::ranges::any_of(
      deletes, [&](const SharedEntry& entry) { return entry->file.content == content; });
}

TableState WithSchema(TableState table, int32_t schema_id) {
  if (schema_id == table.metadata->current_schema_id) return table;
  auto metadata = std::make_shared<TableMetadata>(*table.metadata);
  metadata->current_schema_id = schema_id;
  table.metadata = std::move(metadata);
  return table;
}

ScanPlan PlanScan(const TableState& table, const Snapshot* snapshot, const Predicate& filter,
                  const Workers& workers, std::vector<FieldId> more_metrics) {
  const FileFilter pruner(filter, *table.metadata);
  std::vector<ManifestFile> manifests = ReadManifestList(table, snapshot);
  ScanPlan plan{.manifests = std::ssize(manifests)};

  std::vector<ManifestFile> wanted;
  for (ManifestFile& manifest : manifests | std::views::reverse) {
    if (manifest.live_files() != 0 && pruner.Test(manifest) != Match::kNone) {
      wanted.push_back(std::move(manifest));
    } else if (manifest.content == ManifestContent::kData) {
      plan.data_files += manifest.live_files().value_or(0);
    }
  }
  plan.manifests_read = std::ssize(wanted);

  std::ranges::copy(ColumnsOf(filter), std::back_inserter(more_metrics));
  std::ranges::sort(more_metrics);
  const MetricsSelection data_metrics = std::move(more_metrics);
  const MetricsSelection delete_metrics = std::vector{kDeletedFileId};
  std::vector<std::vector<ManifestEntry>> kept(wanted.size());
  std::atomic<int64_t> data_files_seen = 0;
  const TableState ahead = WithReadAhead(table, wanted);
  ParallelFor(workers, wanted.size(), [&](size_t i) {
    const bool is_data = wanted[i].content == ManifestContent::kData;
    int64_t live = 0;
    ReadManifest(
        ahead, wanted[i], is_data ? data_metrics : delete_metrics, [&](ManifestEntry& entry) {
          if (!entry.is_live()) return;
          ++live;
          const Match match = is_data ? pruner.Test(entry.file) : pruner.Test(entry.file.partition);
          if (match != Match::kNone) kept[i].push_back(std::move(entry));
        });
    if (is_data) data_files_seen += live;
  });
  plan.data_files += data_files_seen;

  std::vector<ManifestEntry> deletes;
  for (ManifestEntry& entry : kept | std::views::join) {
    if (entry.file.content == FileContent::kData) {
      plan.tasks.push_back({std::move(entry)});
    } else {
      deletes.push_back(std::move(entry));
    }
  }
  const DeleteIndex index(*table.metadata, std::move(deletes));
  for (ScanTask& task : plan.tasks) task.deletes = index.DeletesFor(task.data);
  return plan;
}

}  // namespace bergy
