#include "iceberg/scan/planner.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "iceberg/scan/file_filter.h"
#include "iceberg/scan/plan_cache.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using Finding = PlanCache::Finding;

Finding Search(const TableState& table, const ManifestFile& manifest, const FileFilter& pruner,
               const std::vector<FieldId>& data_metrics) {
  const bool is_data = manifest.content == ManifestContent::kData;
  Finding finding{manifest};
  ReadManifest(table, manifest, is_data ? data_metrics : std::vector{kDeletedFileId},
               [&](ManifestEntry& entry) {
                 if (!entry.is_live()) return;
                 ++finding.live_files;
                 const Match match =
                     is_data ? pruner.Test(entry.file) : pruner.Test(entry.file.partition);
                 if (match != Match::kNone) finding.kept.push_back(std::move(entry));
               });
  return finding;
}

// One for each manifest.
std::vector<Finding> SearchAll(const TableState& table, const std::vector<ManifestFile>& manifests,
                               const FileFilter& pruner, PlanCache::Question question,
                               const Workers& workers, PlanCache* cache) {
  const auto known =
      cache != nullptr ? cache->Find(question) : std::make_shared<PlanCache::Findings>();
  std::vector<Finding> findings(manifests.size());
  std::vector<ManifestFile> unread;
  std::vector<Finding*> places;
  for (size_t i = 0; i < manifests.size(); ++i) {
    const auto found = known->find(manifests[i].path);
    if (found != known->end() && found->second->manifest == manifests[i]) {
      findings[i] = *found->second;
    } else {
      unread.push_back(manifests[i]);
      places.push_back(&findings[i]);
    }
  }
  const TableState ahead = WithReadAhead(table, unread);
  ParallelFor(workers, unread.size(),
              [&](size_t i) { *places[i] = Search(ahead, unread[i], pruner, question.metrics); });

  int64_t entries = 0;
  for (const Finding& finding : findings) entries += std::ssize(finding.kept);
  if (cache == nullptr || unread.empty() || entries > PlanCache::kMostEntries) return findings;
  PlanCache::Findings remembered;
  for (const Finding& finding : findings) {
    remembered[finding.manifest.path] = std::make_shared<const Finding>(finding);
  }
  cache->Put(std::move(question), std::move(remembered));
  return findings;
}

}  // namespace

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
                  const Workers& workers, std::vector<FieldId> more_metrics, PlanCache* cache) {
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
  more_metrics.erase(std::ranges::unique(more_metrics).begin(), more_metrics.end());
  PlanCache::Question question{table.metadata->uuid, table.metadata->current_schema_id, filter,
                               std::move(more_metrics)};
  std::vector<ManifestEntry> deletes;
  for (Finding& finding : SearchAll(table, wanted, pruner, std::move(question), workers, cache)) {
    if (finding.manifest.content != ManifestContent::kData) {
      std::ranges::move(finding.kept, std::back_inserter(deletes));
      continue;
    }
    plan.data_files += finding.live_files;
    for (ManifestEntry& entry : std::exchange(finding.kept, {}))
      plan.tasks.push_back({std::move(entry)});
  }
  const DeleteIndex index(*table.metadata, std::move(deletes));
  for (ScanTask& task : plan.tasks) task.deletes = index.DeletesFor(task.data);
  return plan;
}

}  // namespace bergy
