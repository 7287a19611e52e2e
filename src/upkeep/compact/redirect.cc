#include "upkeep/compact/redirect.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/error.h"
#include "duck/scan/twin_rows.h"
#include "duck/write/write_query.h"
#include "upkeep/compact/dead_rows.h"
#include "upkeep/compact/row_search.h"

namespace bergy {
namespace {

using TasksByPath = std::map<std::string, ScanTask>;

std::set<ContentFile::Key> DeleteKeys(const ScanTask& task) {
  std::set<ContentFile::Key> keys;
  for (const SharedEntry& entry : task.deletes) keys.insert(entry->file.key());
  return keys;
}

// The files of `tasks` that `others` lacks.
std::vector<ScanTask> Without(const TasksByPath& tasks, const TasksByPath& others) {
  std::vector<ScanTask> rest;
  for (const auto& [path, task] : tasks) {
    if (!others.contains(path)) rest.push_back(task);
  }
  return rest;
}

class Redirection {
 public:
  Redirection(Engine& engine, Change change, const Overtaking& overtaking, const Table& table)
      : engine_(engine),
        table_(table),
        metadata_(*table.metadata),
        change_(std::move(change)),
        others_removed_rows_(overtaking.others_removed_rows),
        before_(LiveTasks(&overtaking.from)),
        now_(LiveTasks(change_.Parent(metadata_))),
        gone_(Without(before_, now_)),
        arrived_(Without(now_, before_)) {}

  Change Run(PendingFiles& files) && {
    if (change_.remove_matching && !KeepsScope()) NameMatchingFiles();
    std::vector<ScanTask> lost;  // the rows to remove whose files are gone
    std::erase_if(change_.removed, [&](const ContentFile& file) {
      if (file.content != FileContent::kData || now_.contains(file.path)) return false;
      lost.push_back(before_.at(file.path));
      return true;
    });
    const auto has_changed = [&](const std::string& path) {
      const auto old = before_.find(path);
      return old != before_.end() &&
             (!now_.contains(path) || DeleteKeys(old->second) != DeleteKeys(now_.at(path)));
    };
    if (lost.empty() && std::ranges::none_of(change_.referenced, has_changed))
      return std::move(change_);

    std::vector<DeadRows> dead;
    for (DeadRows& marked : TakeMarks()) {
      if (const auto live = now_.find(marked.task.data.file.path); live != now_.end()) {
        dead.push_back({live->second, marked.positions});
      } else {
        lost.emplace_back(std::move(marked.task)).only = marked.positions;
      }
    }
    std::vector<ScanTask> survivors;
    for (DeadRows& found : FindAgain(lost)) {
      const bool is_whole = found.positions->size() == found.task.data.file.record_count;
      if (!is_whole && change_.intent != Intent::kOverwrite) {
        dead.push_back(std::move(found));
        continue;
      }
      change_.removed.push_back(found.task.data.file);
      if (!is_whole) survivors.emplace_back(std::move(found.task)).except = found.positions;
    }
    if (!dead.empty()) MarkDeleted(engine_, table_, std::move(dead), change_, files);
    if (!survivors.empty()) Copy(std::move(survivors), files);
    return std::move(change_);
  }

 private:
  TasksByPath LiveTasks(const Snapshot* snapshot) const {
    const std::vector<FieldId> metrics = ScopeColumns();
    TasksByPath tasks;
    for (ScanTask& task : PlanScan(table_, snapshot, {}, engine_.workers(), metrics).tasks)
      tasks.try_emplace(task.data.file.path, std::move(task));
    return tasks;
  }

  std::vector<FieldId> ScopeColumns() const {
    const auto* scope =
        change_.remove_matching ? std::get_if<Predicate>(&*change_.remove_matching) : nullptr;
    return scope != nullptr ? ColumnsOf(*scope) : std::vector<FieldId>();
  }

  // Whether the files that are wholly in the scope of an overwrite still have just its rows.
  bool KeepsScope() const {
    const ScopeFilter scope(*change_.remove_matching, metadata_);
    std::set<int32_t> specs;
    for (const auto* tasks : {&gone_, &arrived_}) {
      for (const ScanTask& task : *tasks) {
        if (scope.Test(task.data.file) == Match::kSome) return false;
        specs.insert(task.data.file.partition.spec_id);
      }
    }
    return specs.size() < 2 || std::holds_alternative<Predicate>(*change_.remove_matching);
  }

  void NameMatchingFiles() {
    const Scope matching = *std::exchange(change_.remove_matching, std::nullopt);
    const ScopeFilter scope(matching, metadata_);
    for (const ScanTask& task : before_ | std::views::values) {
      if (scope.Test(task.data.file) == Match::kAll) change_.removed.push_back(task.data.file);
    }
    change_.read->uses_unchanged_rows = true;  // so that the same commits conflict as before
  }

  // Takes the position deletes out of the change, and gives their rows in the files as they were.
  std::vector<DeadRows> TakeMarks() {
    const auto is_marks = [](const ContentFile& file) {
      return file.content == FileContent::kPositionDeletes;
    };
    std::vector<ManifestEntry> entries;
    for (const ContentFile& file : change_.added) {
      if (is_marks(file))
        entries.push_back({.sequence_number = metadata_.last_sequence_number + 1, .file = file});
    }
    std::erase_if(change_.added, is_marks);
    std::erase_if(change_.removed, is_marks);
    const DeleteIndex index(metadata_, std::move(entries));
    std::vector<ScanTask> tasks;
    for (const std::string& path : std::exchange(change_.referenced, {})) {
      // A DELETE does not mind that an earlier commit dropped the whole file.
      if (!before_.contains(path)) continue;
      ScanTask& task = tasks.emplace_back(before_.at(path));
      task.data.sequence_number = 0;
      task.deletes = index.DeletesFor(task.data);
    }
    std::vector<DeadRows> marks;
    engine_.ReadDeletedPositions(table_, tasks, [&](const ScanTask& task, PositionSet positions) {
      marks.push_back({before_.at(task.data.file.path),
                       std::make_shared<const PositionSet>(std::move(positions))});
    });
    return marks;
  }

  // Drops the files that cannot share a partition with any of `lost`.
  static std::vector<ScanTask> Near(const std::vector<ScanTask>& lost, std::vector<ScanTask> all) {
    std::set<Partition> partitions;
    for (const ScanTask& task : lost) partitions.insert(task.data.file.partition);
    const int32_t spec_id = partitions.begin()->spec_id;
    if (partitions.rbegin()->spec_id != spec_id) return all;
    std::erase_if(all, [&](const ScanTask& task) {
      const Partition& partition = task.data.file.partition;
      return partition.spec_id == spec_id && !partitions.contains(partition);
    });
    return all;
  }

  // Whether the change leaves a row that is the same as one that it removes. If another commit has
  // removed one of the two, nothing can tell which.
  bool SplitsTwins(const std::vector<ScanTask>& lost) const {
    std::map<std::string, std::shared_ptr<const PositionSet>> removed;
    for (const ScanTask& task : lost) removed[task.data.file.path] = task.only;
    std::vector<ScanTask> rest;
    for (ScanTask& task : Near(lost, gone_)) {
      const auto own = removed.find(task.data.file.path);
      if (own != removed.end()) task.except = own->second;
      if (own == removed.end() || task.except) rest.push_back(std::move(task));
    }
    return !SearchRows(engine_, table_, lost, rest, RowIdentity::kValues).positions.empty();
  }

  std::vector<DeadRows> FindAgain(const std::vector<ScanTask>& lost) const {
    if (lost.empty()) return {};
    std::set<std::optional<SnapshotId>> appends;
    for (const Snapshot& each : metadata_.snapshots) {
      if (each.operation == "append") appends.insert(each.id);
    }
    std::vector<ScanTask> heirs = Near(lost, arrived_);
    std::erase_if(heirs,
                  [&](const ScanTask& task) { return appends.contains(task.data.snapshot_id); });

    const bool has_lineage = metadata_.format_version >= 3;
    FoundRows found = SearchRows(engine_, table_, lost, heirs,
                                 has_lineage ? RowIdentity::kLineage : RowIdentity::kValues);
    // Rows get new ids from a rewrite that is the first commit since an upgrade, or is careless.
    if (has_lineage && found.missing > 0 && !others_removed_rows_)
      found = SearchRows(engine_, table_, lost, heirs, RowIdentity::kValues);
    if (found.missing > 0 || (!has_lineage && others_removed_rows_ && SplitsTwins(lost)))
      throw Error(ErrorCode::kConflict, "changed rows that a rewrite had moved");
    std::vector<DeadRows> rows;
    for (const auto& [place, positions] : found.positions)
      rows.push_back({heirs[place], positions});
    return rows;
  }

  void Copy(std::vector<ScanTask> tasks, PendingFiles& files) {
    const MovedRows rows{.from = ScanOfTasks(table_, std::move(tasks)),
                         .sorted = !metadata_.sort_order().fields.empty(),
                         .trace = [](std::span<const int64_t> /*origins*/) {}};
    std::ranges::move(WriteMovedRows(engine_, WithLineage(metadata_), rows, files),
                      std::back_inserter(change_.added));
  }

  Engine& engine_;
  const Table& table_;
  const TableMetadata& metadata_;
  Change change_;
  const bool others_removed_rows_;
  const TasksByPath before_;
  const TasksByPath now_;
  const std::vector<ScanTask> gone_;
  const std::vector<ScanTask> arrived_;
};

}  // namespace

ChangeRedirector RedirectorOn(Engine& engine) {
  return [&engine](Change change, const Overtaking& overtaking, const Table& table,
                   PendingFiles& files) {
    if (change.removed.empty() && change.referenced.empty() && !change.remove_matching)
      return change;
    return Redirection(engine, std::move(change), overtaking, table).Run(files);
  };
}

}  // namespace bergy
