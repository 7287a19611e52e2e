#include "upkeep/compact/delete_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "iceberg/commit/commit.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/write/delete_writer.h"
#include "upkeep/compact/file_groups.h"

namespace bergy {
namespace {

// The live files of a branch, and which deletes apply to which data.
struct LiveFiles {
  LiveFiles(const Host& host, const Table& table, const std::string& branch) {
    const Snapshot* head = table.metadata->Head(branch);
    rewrite.branch = branch;
    rewrite.read = {IdOf(head), std::set<Partition>()};
    for (ManifestEntry& entry : ReadLiveDeletes(table, head)) {
      sequence_numbers.push_back(entry.sequence_number);
      deletes.push_back(std::move(entry.file));
    }
    if (!deletes.empty()) tasks = PlanScan(table, head, {}, host.workers).tasks;
    for (size_t i = 0; i < tasks.size(); ++i) {
      for (const SharedEntry& entry : tasks[i].deletes) users[entry->file.key()].push_back(i);
    }
  }

  // The data files that any of `files` apply to. Their deletes are just those, or with `all`, all
  // that there are.
  std::vector<ScanTask> TasksOf(const std::vector<ContentFile>& files, bool all = false) const {
    std::set<ContentFile::Key> keys;
    std::set<size_t> used;
    for (const ContentFile& file : files) {
      const auto found = users.find(*keys.insert(file.key()).first);
      if (found != users.end()) used.insert(found->second.begin(), found->second.end());
    }
    std::vector<ScanTask> chosen;
    for (const size_t index : used) {
      std::erase_if(chosen.emplace_back(tasks[index]).deletes, [&](const SharedEntry& entry) {
        return !all && !keys.contains(entry->file.key());
      });
    }
    return chosen;
  }

  Change rewrite{Intent::kRewrite};  // of nothing yet
  std::vector<ContentFile> deletes;
  std::vector<std::optional<int64_t>> sequence_numbers;  // of those
  std::vector<ScanTask> tasks;
  std::map<ContentFile::Key, std::vector<size_t>> users;  // positions in `tasks`
};

// Adds to `change` what replaces `old`, which are position delete files of one partition.
void RewriteDeleteGroup(Engine& engine, const Table& table, const LiveFiles& live,
                        const std::vector<ContentFile>& old, int64_t target_size, Change& change,
                        PendingFiles& files) {
  const TableMetadata& metadata = *table.metadata;
  const bool as_vectors = metadata.format_version >= 3;
  std::vector<DeletedRows> deletes;
  engine.ReadDeletedPositions(
      table, live.TasksOf(old, as_vectors), [&](const ScanTask& task, PositionSet positions) {
        if (positions.size() == 0) return;
        change.referenced.push_back(task.data.file.path);
        deletes.push_back({task.data.file.path, task.data.file.partition, std::move(positions)});
      });
  change.removed.insert(change.removed.end(), old.begin(), old.end());
  if (as_vectors) {
    std::ranges::move(WriteDeletionVectors(metadata, files, deletes),
                      std::back_inserter(change.added));
    return;
  }

  // The old files show how many positions go in a file of the target size.
  Int128 old_rows = 0;
  Int128 old_bytes = 1;
  for (const ContentFile& file : old) {
    old_rows += file.record_count;
    old_bytes += file.size;
  }
  const bool by_file = GetText(metadata.properties, property::kDeleteGranularity) == "file";
  const Int128 enough = by_file ? 1 : old_rows * target_size / old_bytes;
  std::ranges::sort(deletes, {}, &DeletedRows::data_file);
  std::map<std::string, PositionSet> positions;
  int64_t rows = 0;
  for (DeletedRows& each : deletes) {
    rows += each.positions.size();
    positions[each.data_file] = std::move(each.positions);
    if (rows < enough && &each != &deletes.back()) continue;
    engine.ThrowIfInterrupted();
    change.added.push_back(WritePositionDeletes(metadata, files, each.partition, positions));
    positions.clear();
    rows = 0;
  }
}

// Picks among the delete files of the partitions that match, and of the data files that may.
std::vector<FileGroup> ChooseGroups(const Host& host, const Table& table, const LiveFiles& live,
                                    const Predicate& filter,
                                    const std::function<bool(const Partition&)>& picks,
                                    const GroupingRules& rules) {
  const TableMetadata& metadata = *table.metadata;
  const FileFilter pruner(filter, metadata);
  std::set<ContentFile::Key> matching;
  if (!filter.is_true()) {
    for (const ScanTask& task : PlanScan(table, metadata.Head(), filter, host.workers).tasks) {
      for (const SharedEntry& entry : task.deletes) matching.insert(entry->file.key());
    }
  }
  std::map<Partition, FileGroup> partitions;
  for (size_t i = 0; i < live.deletes.size(); ++i) {
    const ContentFile& file = live.deletes[i];
    if (file.content == FileContent::kPositionDeletes && !file.is_deletion_vector() &&
        (!picks || picks(file.partition)) &&
        (pruner.Test(file.partition) == Match::kAll || matching.contains(file.key()))) {
      partitions[file.partition].push_back({i, file.size});
    }
  }
  std::vector<FileGroup> groups;
  for (auto& [partition, files] : partitions) {
    // A data file can have only one vector, so in version 3 a partition is never split.
    if (metadata.format_version >= 3) {
      groups.push_back(std::move(files));
    } else {
      rules.Choose(std::move(files), groups);
    }
  }
  rules.Schedule(groups);
  return groups;
}

}  // namespace

DeleteFileCounts RewritePositionDeletes(const Host& host, Engine& engine, const Table& table,
                                        const Predicate& filter, const Properties& options,
                                        const std::function<bool(const Partition&)>& picks) {
  const Options checked(options, GroupingOptions());
  NoteSparkTuning(host, checked, {option::kConcurrentGroups});
  const GroupingRules rules(checked,
                            GetInteger(table.metadata->properties, property::kDeleteFileSize));
  DeleteFileCounts counts;
  RetryConflicts(host, table, [&](Table current) {
    const LiveFiles live(host, current, kMainBranch);
    const std::vector<FileGroup> groups = ChooseGroups(host, current, live, filter, picks, rules);
    const size_t step = rules.GroupsPerCommit(groups.size());
    for (size_t first = 0; first < groups.size(); first += step) {
      PendingFiles files(table.io);
      Change change = live.rewrite;
      for (size_t i = first; i < std::min(first + step, groups.size()); ++i) {
        host.Report("Rewriting delete files", static_cast<int64_t>(i), std::ssize(groups));
        std::vector<ContentFile> old;
        for (const Candidate& file : groups[i]) {
          old.push_back(live.deletes[file.index]);
          // The older the new files seem, the sooner they are seen to apply to nothing.
          change.data_sequence_number =
              std::max(change.data_sequence_number, live.sequence_numbers[file.index]);
        }
        RewriteDeleteGroup(engine, current, live, old, rules.target_size(), change, files);
      }
      current = CommitTo(current, {nullptr, change, &files}, host.check_cancelled);
      counts.removed_files += std::ssize(change.removed);
      counts.added_files += std::ssize(change.added);
      for (const ContentFile& file : change.removed) counts.removed_bytes += file.size;
      for (const ContentFile& file : change.added)
        counts.added_bytes += file.content_size.value_or(file.size);
    }
  });
  return counts;
}

int64_t RemoveDanglingDeletes(const Host& host, Engine& engine, const Table& table,
                              const std::string& branch) {
  int64_t removed = 0;
  RetryConflicts(host, table, [&](const Table& current) {
    const LiveFiles live(host, current, branch);
    Change change = live.rewrite;
    int64_t seen = 0;
    for (const ContentFile& file : live.deletes) {
      host.Report("Finding dangling deletes", seen++, std::ssize(live.deletes));
      bool is_used = live.users.contains(file.key());
      // Only its rows can tell which data files of its partition such a file is for.
      if (is_used && file.content == FileContent::kPositionDeletes && !ReferencedDataFile(file)) {
        is_used = false;
        engine.ReadDeletedPositions(current, live.TasksOf({file}),
                                    [&](const ScanTask& /*task*/, const PositionSet& positions) {
                                      is_used = is_used || positions.size() > 0;
                                    });
      }
      if (!is_used) change.removed.push_back(file);
    }
    removed = std::ssize(change.removed);
    if (removed > 0) CommitTo(current, {nullptr, change}, host.check_cancelled);
  });
  return removed;
}

}  // namespace bergy
