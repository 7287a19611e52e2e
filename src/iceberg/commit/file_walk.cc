#include "iceberg/commit/file_walk.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {

FileWalk::FileWalk(Visit visit, Workers workers)
    : visit_(std::move(visit)), workers_(std::move(workers)) {}

FileWalk& FileWalk::WithDeleted() {
  with_deleted_ = true;
  return *this;
}

FileWalk& FileWalk::Tolerating(std::function<void(const Error&)> report) {
  report_damage_ = std::move(report);
  return *this;
}

FileWalk& FileWalk::Reporting(std::function<void(int64_t)> report) {
  report_progress_ = std::move(report);
  return *this;
}

// Reads some items at a time on the workers, so that memory stays bounded.
template <typename Item, typename Read, typename Use>
void FileWalk::ReadAll(const TableState& table, const std::vector<Item>& items, const Read& read,
                       const Use& use) {
  const Workers workers = ReadersOf(*table.io, table.metadata->location, workers_);
  const size_t step = std::max(16 * workers_.count, workers.count);
  for (size_t first = 0; first < items.size(); first += step) {
    if (report_progress_) report_progress_(files_read_);
    const size_t count = std::min(step, items.size() - first);
    std::vector<std::invoke_result_t<Read, const Item&>> results(count);
    std::vector<std::optional<Error>> failures(count);
    ParallelFor(workers, count, [&](size_t i) {
      try {
        results[i] = read(items[first + i]);
      } catch (const Error& error) {
        const ErrorCode code = error.code();
        if (!report_damage_ || (code != ErrorCode::kNotFound && code != ErrorCode::kCorrupt)) throw;
        failures[i] = error;
      }
    });
    for (size_t i = 0; i < count; ++i) {
      if (failures[i]) report_damage_(*failures[i]);
      for (auto& found : results[i]) use(found);
    }
    files_read_ += static_cast<int64_t>(count);
  }
}

std::vector<ManifestFile> FileWalk::Lists(const TableState& table,
                                          const std::vector<const Snapshot*>& snapshots) {
  std::vector<const Snapshot*> unread;
  for (const Snapshot* snapshot : snapshots) {
    if (!snapshot->manifest_list.empty()) {
      if (!seen_.insert(snapshot->manifest_list).second) continue;
      visit_(FileKind::kManifestList, snapshot->manifest_list);
    }
    unread.push_back(snapshot);
  }
  std::vector<ManifestFile> manifests;
  ReadAll(
      table, unread, [&](const Snapshot* snapshot) { return ReadManifestList(table, snapshot); },
      [&](ManifestFile& manifest) {
        if (!seen_.insert(manifest.path).second) return;
        visit_(FileKind::kManifest, manifest.path);
        manifests.push_back(std::move(manifest));
      });
  return manifests;
}

void FileWalk::Entries(const TableState& table, const std::vector<ManifestFile>& manifests) {
  using Found = std::pair<FileKind, std::string>;
  const auto read = [&](const ManifestFile& manifest) {
    std::vector<Found> files;
    ReadManifest(table, manifest, std::vector<FieldId>{}, [&](ManifestEntry& entry) {
      if (!entry.is_live() && !with_deleted_) return;
      files.emplace_back(static_cast<FileKind>(entry.file.content), std::move(entry.file.path));
    });
    return files;
  };
  ReadAll(table, manifests, read, [&](const Found& file) { visit_(file.first, file.second); });
}

void FileWalk::Whole(const TableState& table) {
  const TableMetadata& metadata = *table.metadata;
  visit_(FileKind::kMetadata, table.metadata_location);
  for (const MetadataLogEntry& old : metadata.metadata_log) visit_(FileKind::kMetadata, old.file);
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *files) visit_(FileKind::kStatistics, file.path);
  }
  std::vector<const Snapshot*> snapshots;
  snapshots.reserve(metadata.snapshots.size());
  for (const Snapshot& snapshot : metadata.snapshots) snapshots.push_back(&snapshot);
  Entries(table, Lists(table, snapshots));
}

}  // namespace bergy
