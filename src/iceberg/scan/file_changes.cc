#include "iceberg/scan/file_changes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

// Another sequence number puts a file under other deletes.
using Identity = std::pair<ContentFile::Key, std::optional<int64_t>>;
using Entries = std::map<Identity, ManifestEntry>;

Identity IdentityOf(const ManifestEntry& entry) {
  return {entry.file.key(), entry.sequence_number};
}

bool IsData(const ManifestEntry& entry) { return entry.file.content == FileContent::kData; }

struct Difference {
  Entries added;
  Entries removed;
};

// The live entries of the manifests that `other` lacks.
Entries OnlyIn(const TableState& table, std::vector<ManifestFile> manifests,
               const std::vector<ManifestFile>& other) {
  std::set<std::string_view> shared;
  for (const ManifestFile& manifest : other) shared.insert(manifest.path);
  std::erase_if(manifests, [&](const ManifestFile& each) { return shared.contains(each.path); });
  Entries entries;
  ReadManifests(table, manifests, std::nullopt, [&](ManifestEntry& entry) {
    const Identity identity = IdentityOf(entry);
    if (entry.is_live()) entries[identity] = std::move(entry);
  });
  return entries;
}

// Expiring a snapshot deletes the files that its child removed, unless others need them.
void RequireKept(const TableState& table, const Snapshot& snapshot, const ContentFile& removed) {
  try {
    table.io->Open(removed.path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    throw NotFound("the changes of snapshot {} have expired, with its parent", snapshot.id)
        .WithHint(fmt::format("start after it, with 'start-snapshot-id' = '{}'", snapshot.id));
  }
}

// A writer may drop a whole manifest and record no deletions, so the parent is the better witness.
Difference Compare(const TableState& table, const Snapshot& snapshot,
                   const std::vector<ManifestFile>& manifests) {
  Difference difference;
  const Snapshot* parent = table.metadata->FindSnapshot(snapshot.parent_id);
  if (parent != nullptr || !snapshot.parent_id) {
    const std::vector<ManifestFile> earlier = ReadManifestList(table, parent);
    difference = {OnlyIn(table, manifests, earlier), OnlyIn(table, earlier, manifests)};
  } else {
    ReadChangedEntries(table, snapshot, [&](const ManifestEntry& entry) {
      (entry.is_live() ? difference.added : difference.removed)[IdentityOf(entry)] = entry;
    });
    for (const auto& [identity, entry] : difference.removed)
      RequireKept(table, snapshot, entry.file);
  }
  std::erase_if(difference.added,
                [&](const auto& each) { return difference.removed.erase(each.first) > 0; });
  return difference;
}

std::set<Identity> DeletesOf(const ScanTask& task, FileContent content) {
  std::set<Identity> found;
  for (const SharedEntry& entry : task.deletes) {
    if (entry->file.content == content) found.insert(IdentityOf(*entry));
  }
  return found;
}

}  // namespace

std::vector<ScanTask> PlanAppends(const TableState& table,
                                  const std::vector<const Snapshot*>& snapshots) {
  std::vector<ScanTask> tasks;
  for (const Snapshot* snapshot : snapshots) {
    if (snapshot->operation != "append") continue;
    ReadChangedEntries(table, *snapshot, [&](ManifestEntry& entry) {
      if (entry.is_live() && IsData(entry)) tasks.push_back({std::move(entry)});
    });
  }
  return tasks;
}

std::vector<FileChange> PlanChanges(const TableState& table, const Snapshot& snapshot) {
  std::vector<ManifestFile> manifests = ReadManifestList(table, &snapshot);
  const auto [added, removed] = Compare(table, snapshot, manifests);
  const auto is_delete = [](const auto& each) { return !IsData(each.second); };
  const bool changes_deletes =
      std::ranges::any_of(added, is_delete) || std::ranges::any_of(removed, is_delete);
  const bool only_new_rows =
      !changes_deletes && removed.empty() && std::ranges::all_of(added, [&](const auto& each) {
        return each.second.sequence_number == snapshot.sequence_number;
      });

  std::vector<ManifestEntry> deletes;
  if (!only_new_rows) deletes = ReadLiveDeletes(table, &snapshot);
  const DeleteIndex after(*table.metadata, deletes);
  std::erase_if(deletes,
                [&](const ManifestEntry& entry) { return added.contains(IdentityOf(entry)); });
  for (const auto& each : removed) {
    if (is_delete(each)) deletes.push_back(each.second);
  }
  const DeleteIndex before(*table.metadata, std::move(deletes));

  std::vector<FileChange> changes;
  for (const auto& [identity, entry] : removed) {
    if (IsData(entry)) changes.push_back({.before = ScanTask{entry, before.DeletesFor(entry)}});
  }
  for (const auto& [identity, entry] : added) {
    if (IsData(entry)) changes.push_back({.after = ScanTask{entry, after.DeletesFor(entry)}});
  }
  if (!changes_deletes) return changes;
  std::erase_if(manifests,
                [](const ManifestFile& each) { return each.content != ManifestContent::kData; });
  ReadManifests(table, manifests, std::nullopt, [&](const ManifestEntry& entry) {
    if (!entry.is_live() || added.contains(IdentityOf(entry))) return;
    ScanTask old{ManifestEntry(), before.DeletesFor(entry)};
    ScanTask now{ManifestEntry(), after.DeletesFor(entry)};
    if (HaveSameDeletes(old, now, FileContent::kPositionDeletes) &&
        HaveSameDeletes(old, now, FileContent::kEqualityDeletes)) {
      return;
    }
    old.data = now.data = entry;
    changes.push_back({std::move(old), std::move(now)});
  });
  return changes;
}

bool HaveSameDeletes(const ScanTask& a, const ScanTask& b, FileContent content) {
  return DeletesOf(a, content) == DeletesOf(b, content);
}

bool KeepsDeletes(const ScanTask& before, const ScanTask& after) {
  const auto keeps = [&](FileContent content) {
    return std::ranges::includes(DeletesOf(after, content), DeletesOf(before, content));
  };
  return keeps(FileContent::kPositionDeletes) && keeps(FileContent::kEqualityDeletes);
}

}  // namespace bergy
