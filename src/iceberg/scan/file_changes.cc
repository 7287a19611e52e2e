#include "iceberg/scan/file_changes.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "iceberg/scan/history.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

// Another sequence number puts a file under other deletes.
using Identity = std::pair<ContentFile::Key, std::optional<int64_t>>;
using EntryMap = std::map<Identity, ManifestEntry>;

Identity IdentityOf(const ManifestEntry& entry) {
  return {entry.file.key(), entry.sequence_number};
}

bool IsData(const ManifestEntry& entry) { return entry.file.content == FileContent::kData; }

struct Difference {
  EntryMap added;
  EntryMap removed;

  void ForEach(const auto& visit) const {
    for (const EntryMap* side : {&added, &removed}) {
      for (const auto& [identity, entry] : *side) visit(entry);
    }
  }

  // If so, no deletes play a part in it.
  bool HasOnlyNewRows(const Snapshot& snapshot) const {
    return removed.empty() && std::ranges::all_of(added, [&](const auto& each) {
             return IsData(each.second) && each.second.sequence_number == snapshot.sequence_number;
           });
  }
};

using ManifestList = std::vector<ManifestFile>;

// The live entries of the manifests that `other` lacks.
EntryMap OnlyIn(const TableState& table, const ManifestList& manifests, const ManifestList& other) {
  std::unordered_set<std::string_view> shared(other.size());
  for (const ManifestFile& manifest : other) shared.insert(manifest.path);
  ManifestList own;
  std::ranges::copy_if(manifests, std::back_inserter(own),
                       [&](const ManifestFile& each) { return !shared.contains(each.path); });
  EntryMap entries;
  ReadManifests(table, own, std::nullopt, [&](ManifestEntry& entry) {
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
// `earlier` is its list, or null if it has expired.
Difference Compare(const TableState& table, const Snapshot& snapshot, const ManifestList& manifests,
                   const ManifestList* earlier) {
  Difference difference;
  if (earlier != nullptr) {
    difference = {OnlyIn(table, manifests, *earlier), OnlyIn(table, *earlier, manifests)};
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

// A thread takes a run of snapshots, so that one's list serves as the next one's parent's.
std::vector<Difference> CompareAll(const TableState& table,
                                   const std::vector<const Snapshot*>& snapshots,
                                   const Workers& readers,
                                   const std::function<void()>& check_cancelled) {
  const SnapshotsById by_id(*table.metadata);
  const size_t run = std::clamp<size_t>(snapshots.size() / (2 * readers.count), 1, 32);
  std::vector<Difference> differences(snapshots.size());
  ParallelFor(readers, (snapshots.size() + run - 1) / run, [&](size_t number) {
    const Snapshot* listed = nullptr;
    ManifestList list;
    for (size_t i = number * run; i < std::min((number + 1) * run, snapshots.size()); ++i) {
      check_cancelled();
      const Snapshot& snapshot = *snapshots[i];
      ManifestList own = ReadManifestList(table, &snapshot);
      const Snapshot* parent = by_id.Find(snapshot.parent_id);
      if (parent != listed) list = ReadManifestList(table, parent);
      const bool has_expired = parent == nullptr && snapshot.parent_id;
      differences[i] = Compare(table, snapshot, own, has_expired ? nullptr : &list);
      list = std::move(own);
      listed = &snapshot;
    }
  });
  return differences;
}

// The one data file that an entry is, or is for. Empty for deletes that may apply to several.
std::string SubjectOf(const ManifestEntry& entry) {
  if (entry.file.content == FileContent::kEqualityDeletes) return "";
  return IsData(entry) ? entry.file.path : ReferencedDataFile(entry.file).value_or("");
}

// The data files to which the deletes that were added or removed may apply.
struct Reach {
  std::set<std::string> paths;
  std::set<Partition> partitions;
  bool is_global = false;

  void Add(const TableMetadata& metadata, const Difference& difference) {
    difference.ForEach([&](const ManifestEntry& entry) {
      if (IsData(entry)) return;
      if (std::string path = SubjectOf(entry); !path.empty()) {
        paths.insert(std::move(path));
      } else if (IsGlobalDelete(metadata, entry.file)) {
        is_global = true;
      } else {
        partitions.insert(entry.file.partition);
      }
    });
  }

  bool has_only_paths() const { return !is_global && partitions.empty(); }

  bool Holds(const ContentFile& data) const {
    return is_global || paths.contains(data.path) || partitions.contains(data.partition);
  }
};

// The live data files or delete files of one snapshot after another. Only the manifests that the
// last snapshot lacked are read.
class LiveFiles {
 public:
  // Of the data files, it keeps only those within `reach`.
  LiveFiles(const TableState& table, ManifestContent content, const Reach& reach)
      : table_(table), content_(content), reach_(reach) {}

  void MoveTo(const ManifestList& manifests) {
    const bool is_data = content_ == ManifestContent::kData;
    std::unordered_map<std::string, Loaded> kept;
    ManifestList unread;
    for (const ManifestFile& manifest : manifests) {
      if (manifest.content != content_) continue;
      const auto found = loaded_.find(manifest.path);
      if (found != loaded_.end() && found->second.manifest == manifest) {
        kept.insert(loaded_.extract(found));
      } else {
        unread.push_back(manifest);
      }
    }
    for (const auto& [path, gone] : loaded_) {
      for (const ManifestEntry& entry : gone.entries) index_.erase({SubjectOf(entry), &entry});
    }
    loaded_ = std::move(kept);
    const TableState ahead = WithReadAhead(table_, unread);
    for (const ManifestFile& manifest : unread) {
      const auto [place, is_new] = loaded_.try_emplace(manifest.path, Loaded{manifest});
      if (!is_new) continue;
      std::vector<ManifestEntry>& entries = place->second.entries;
      ReadManifest(ahead, manifest, is_data ? MetricsSelection() : std::vector{kDeletedFileId},
                   [&](ManifestEntry& entry) {
                     if (entry.is_live() && (!is_data || reach_.Holds(entry.file))) {
                       entries.push_back(std::move(entry));
                     }
                   });
      for (const ManifestEntry& entry : entries) index_.emplace(SubjectOf(entry), &entry);
    }
  }

  void ForEach(const auto& visit) const {
    for (const auto& [subject, entry] : index_) visit(*entry);
  }

  void ForSubject(const std::string& subject, const auto& visit) const {
    for (auto each = index_.lower_bound({subject, nullptr});
         each != index_.end() && each->first == subject; ++each) {
      visit(*each->second);
    }
  }

 private:
  struct Loaded {
    ManifestFile manifest;
    std::vector<ManifestEntry> entries;
  };

  const TableState& table_;
  const ManifestContent content_;
  const Reach& reach_;
  std::unordered_map<std::string, Loaded> loaded_;                // by path
  std::set<std::pair<std::string, const ManifestEntry*>> index_;  // by SubjectOf
};

// The data files that a commit kept, but whose deletes it may have changed.
std::vector<const ManifestEntry*> Suspects(const TableMetadata& metadata,
                                           const Difference& difference,
                                           const ManifestList& manifests, LiveFiles& data) {
  Reach reach;
  reach.Add(metadata, difference);
  std::vector<const ManifestEntry*> suspects;
  if (reach.has_only_paths() && reach.paths.empty()) return suspects;
  data.MoveTo(manifests);
  const auto consider = [&](const ManifestEntry& entry) {
    if (reach.Holds(entry.file) && !difference.added.contains(IdentityOf(entry))) {
      suspects.push_back(&entry);
    }
  };
  if (reach.has_only_paths()) {
    for (const std::string& path : reach.paths) data.ForSubject(path, consider);
  } else {
    data.ForEach(consider);
  }
  return suspects;
}

// `live` holds the delete files after the commit.
std::vector<FileChange> ChangesOf(const TableMetadata& metadata, const Difference& difference,
                                  const std::vector<const ManifestEntry*>& suspects,
                                  const LiveFiles& live) {
  const auto& [added, removed] = difference;
  std::set<std::string> subjects = {""};
  difference.ForEach([&](const ManifestEntry& entry) { subjects.insert(SubjectOf(entry)); });
  for (const ManifestEntry* entry : suspects) subjects.insert(entry->file.path);
  std::vector<ManifestEntry> deletes;
  for (const std::string& subject : subjects) {
    live.ForSubject(subject, [&](const ManifestEntry& entry) { deletes.push_back(entry); });
  }
  const DeleteIndex after(metadata, deletes);
  std::erase_if(deletes,
                [&](const ManifestEntry& entry) { return added.contains(IdentityOf(entry)); });
  for (const auto& [identity, entry] : removed) {
    if (!IsData(entry)) deletes.push_back(entry);
  }
  const DeleteIndex before(metadata, std::move(deletes));

  std::vector<FileChange> changes;
  for (const auto& [identity, entry] : removed) {
    if (IsData(entry)) changes.push_back({.before = ScanTask{entry, before.DeletesFor(entry)}});
  }
  for (const auto& [identity, entry] : added) {
    if (IsData(entry)) changes.push_back({.after = ScanTask{entry, after.DeletesFor(entry)}});
  }
  for (const ManifestEntry* entry : suspects) {
    ScanTask old{ManifestEntry(), before.DeletesFor(*entry)};
    ScanTask now{ManifestEntry(), after.DeletesFor(*entry)};
    if (HaveSameDeletes(old, now, FileContent::kPositionDeletes) &&
        HaveSameDeletes(old, now, FileContent::kEqualityDeletes)) {
      continue;
    }
    old.data = now.data = *entry;
    changes.push_back({std::move(old), std::move(now)});
  }
  return changes;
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
                                  const std::vector<const Snapshot*>& snapshots,
                                  const Workers& workers) {
  std::vector<std::vector<ScanTask>> added(snapshots.size());
  ParallelFor(HistoryReaders(table, workers), snapshots.size(), [&](size_t i) {
    if (snapshots[i]->operation != "append") return;
    ReadChangedEntries(table, *snapshots[i], [&](ManifestEntry& entry) {
      if (entry.is_live() && IsData(entry)) added[i].push_back({std::move(entry)});
    });
  });
  std::vector<ScanTask> tasks;
  for (std::vector<ScanTask>& some : added) std::ranges::move(some, std::back_inserter(tasks));
  return tasks;
}

std::vector<std::vector<FileChange>> PlanChanges(const TableState& table,
                                                 const std::vector<const Snapshot*>& snapshots,
                                                 const Workers& workers,
                                                 const std::function<void()>& check_cancelled) {
  const TableMetadata& metadata = *table.metadata;
  std::vector<Difference> differences =
      CompareAll(table, snapshots, HistoryReaders(table, workers), check_cancelled);
  std::vector<std::vector<FileChange>> changes(snapshots.size());
  Reach reach;
  std::vector<const Snapshot*> others;  // that did more than add rows
  std::vector<size_t> places;           // of those
  for (size_t i = 0; i < snapshots.size(); ++i) {
    if (differences[i].HasOnlyNewRows(*snapshots[i])) {
      for (auto& [identity, entry] : std::exchange(differences[i].added, {})) {
        changes[i].push_back({.after = ScanTask{std::move(entry)}});
      }
    } else {
      reach.Add(metadata, differences[i]);
      others.push_back(snapshots[i]);
      places.push_back(i);
    }
  }
  LiveFiles data(table, ManifestContent::kData, reach);
  LiveFiles deletes(table, ManifestContent::kDeletes, reach);
  ReadManifestLists(table, others, workers, [&](size_t i, const ManifestList& manifests) {
    check_cancelled();
    const Difference difference = std::move(differences[places[i]]);
    deletes.MoveTo(manifests);
    changes[places[i]] =
        ChangesOf(metadata, difference, Suspects(metadata, difference, manifests, data), deletes);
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
