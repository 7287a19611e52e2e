#include "iceberg/scan/planner.h"

#include <fmt/format.h>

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

// Of a table with no more files, all are remembered, so that a new filter reads no manifest.
constexpr int64_t kFewFiles = 1000;

bool MayMatch(const FileFilter& pruner, const ManifestFile& manifest, const ManifestEntry& entry) {
  return (manifest.content == ManifestContent::kData
              ? pruner.Test(entry.file)
              : pruner.Test(entry.file.partition)) != Match::kNone;
}

std::vector<ManifestFile> ManifestsOf(const TableState& table, const Snapshot* snapshot,
                                      PlanCache* cache) {
  if (cache == nullptr || snapshot == nullptr) return ReadManifestList(table, snapshot);
  const std::string key =
      fmt::format("{} {} {}", table.metadata->uuid, snapshot->id, snapshot->manifest_list);
  if (const auto known = cache->lists.Find(key)) return *known;
  std::vector<ManifestFile> manifests = ReadManifestList(table, snapshot);
  cache->lists.Put(key, std::make_shared<const std::vector<ManifestFile>>(manifests),
                   1 + std::ssize(manifests));
  return manifests;
}

Finding Search(const TableState& table, const ManifestFile& manifest, const FileFilter& pruner,
               const std::vector<FieldId>& data_metrics) {
  const bool is_data = manifest.content == ManifestContent::kData;
  Finding finding{manifest};
  ReadManifest(table, manifest, is_data ? data_metrics : std::vector{kDeletedFileId},
               [&](ManifestEntry& entry) {
                 if (!entry.is_live()) return;
                 ++finding.live_files;
                 if (MayMatch(pruner, manifest, entry)) finding.kept.push_back(std::move(entry));
               });
  return finding;
}

// One for each manifest, with the entries that `pruner` passes. The question's filter is either the
// pruner's, or always true.
std::vector<Finding> SearchAll(const TableState& table, const std::vector<ManifestFile>& manifests,
                               const FileFilter& pruner, PlanCache::Question question,
                               const Workers& workers, PlanCache* cache) {
  const auto known =
      cache != nullptr ? cache->Find(question) : std::make_shared<PlanCache::Findings>();
  const bool is_unfiltered = question.filter == Predicate();
  const auto narrowed = [&](const Finding& whole) {
    Finding finding{whole.manifest, whole.live_files};
    std::ranges::copy_if(whole.kept, std::back_inserter(finding.kept), [&](const auto& entry) {
      return !is_unfiltered || MayMatch(pruner, whole.manifest, entry);
    });
    return finding;
  };
  std::vector<Finding> findings(manifests.size());
  PlanCache::Findings remembered;
  std::vector<ManifestFile> unread;
  std::vector<Finding*> places;
  for (size_t i = 0; i < manifests.size(); ++i) {
    const auto found = known->find(manifests[i].path);
    if (found != known->end() && found->second->manifest == manifests[i]) {
      findings[i] = narrowed(*found->second);
      remembered.insert(*found);
    } else {
      unread.push_back(manifests[i]);
      places.push_back(&findings[i]);
    }
  }
  if (unread.empty()) return findings;
  const TableState ahead = WithReadAhead(table, unread);
  const FileFilter asked(question.filter, *table.metadata);
  ParallelFor(workers, unread.size(),
              [&](size_t i) { *places[i] = Search(ahead, unread[i], asked, question.metrics); });

  int64_t entries = 0;
  for (const Finding& finding : findings) entries += std::ssize(finding.kept);
  if (cache == nullptr || entries > PlanCache::kMostEntries) return findings;
  for (Finding* finding : places) {
    const auto whole = std::make_shared<const Finding>(std::move(*finding));
    remembered[whole->manifest.path] = whole;
    *finding = narrowed(*whole);
  }
  // Other filters want other manifests.
  if (is_unfiltered && known->size() < kFewFiles) remembered.insert(known->begin(), known->end());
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
  std::vector<ManifestFile> manifests = ManifestsOf(table, snapshot, cache);
  ScanPlan plan{.manifests = std::ssize(manifests)};

  std::vector<ManifestFile> wanted;
  bool has_few_files = cache != nullptr;
  int64_t files = 0;
  for (ManifestFile& manifest : manifests | std::views::reverse) {
    has_few_files =
        has_few_files && (files += manifest.live_files().value_or(kFewFiles)) < kFewFiles;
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
  PlanCache::Question question{table.metadata->uuid, table.metadata->current_schema_id,
                               has_few_files ? Predicate() : filter, std::move(more_metrics)};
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
