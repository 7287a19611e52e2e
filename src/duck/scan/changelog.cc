#include "duck/scan/changelog.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "duck/scan/change_pairs.h"
#include "duck/scan/twin_rows.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/file_changes.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using Tasks = std::vector<ScanTask>;

// It is not UTF-8. Its value is the form's rows and then its keys, as numbers.
constexpr const char* kFormOption = "\xFF form";

// Turns what commits did to files into labelled tasks.
class Changelog {
 public:
  // `ahead` is the table, for reading its position deletes.
  Changelog(Engine& engine, const Table& table, TableState ahead)
      : engine_(engine), table_(table), ahead_(std::move(ahead)) {}

  void Add(int32_t ordinal, const Snapshot& snapshot, std::vector<FileChange> changes) {
    engine_.ThrowIfInterrupted();
    std::vector<FileChange> by_position;
    Tasks old_states;  // of the files whose equality deletes changed
    Tasks new_states;
    for (FileChange& change : changes) {
      auto& [before, after] = change;
      if (before) before->label = {ordinal, ChangeLabel::Kind::kDelete, snapshot.id};
      if (after) after->label = {ordinal, ChangeLabel::Kind::kInsert, snapshot.id};
      if (!before || !after) {
        Put(std::move(before ? *before : *after));
      } else if (HaveSameDeletes(*before, *after, FileContent::kEqualityDeletes)) {
        by_position.push_back(std::move(change));
      } else {
        old_states.push_back(std::move(*before));
        new_states.push_back(std::move(*after));
      }
    }
    PutPositions(std::move(by_position));
    PutLiveRows(old_states, new_states);
    // Rows can come back only if some deletes went.
    if (!std::ranges::equal(old_states, new_states, KeepsDeletes))
      PutLiveRows(new_states, old_states);
    for (Tasks& side : keyed_) PutLiveRows(std::exchange(side, {}), {});
  }

  Tasks Finish() { return std::move(tasks_); }

 private:
  void Put(ScanTask task) {
    Tasks& side = keyed_[task.label.kind == ChangeLabel::Kind::kDelete ? 0 : 1];
    (task.has(FileContent::kEqualityDeletes) ? side : tasks_).push_back(std::move(task));
  }

  // What one side has at the positions that the other has deleted is the change.
  void PutPositions(std::vector<FileChange> changes) {
    Tasks tasks;  // each before, and then its after
    for (FileChange& change : changes) {
      tasks.push_back(std::move(*change.before));
      tasks.push_back(std::move(*change.after));
    }
    std::vector<std::shared_ptr<const PositionSet>> deleted;
    engine_.ReadDeletedPositions(
        ahead_, tasks, [&](const ScanTask& /*task*/, PositionSet positions) {
          deleted.push_back(std::make_shared<const PositionSet>(std::move(positions)));
        });
    for (size_t i = 0; i < tasks.size(); ++i) {
      tasks[i].only = deleted[i ^ 1];
      PositionSet both;
      both.AddAll(*deleted[i]);
      both.AddAll(*tasks[i].only);
      if (both.size() > deleted[i]->size()) Put(std::move(tasks[i]));
    }
  }

  // Finds the positions of the tasks' rows, less those that `others` have. These are none, or the
  // same files in another state.
  void PutLiveRows(Tasks tasks, Tasks others) {
    if (tasks.empty()) return;
    const auto places = [&](Tasks& some) {
      for (size_t i = 0; i < some.size(); ++i) some[i].number = static_cast<int64_t>(i);
      const bound::TableRows scan = ScanOfTasks(table_, some);
      return bound::Query{scan.rows, {scan.Metadata(kTaskColumn), scan.Metadata(kPositionColumn)}};
    };
    bound::Query live = places(tasks);
    if (!others.empty()) {
      const bound::Query other = places(others);
      const auto same = [&](size_t i) {
        return bound::Equal(bound::Ref(live.columns[i]), bound::Ref(other.columns[i]));
      };
      live.rows = bound::JoinOf(live.rows, bound::Join::Kind::kAnti, other.rows,
                                bound::And({same(0), same(1)}));
    }
    std::vector<PositionSet> found(tasks.size());
    engine_.ForEachRow(
        live, [&](const Literal::List& row) { found[row[0].integer()].Add(row[1].integer()); });
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (found[i].size() == 0) continue;
      tasks[i].deletes.clear();
      tasks[i].only = std::make_shared<const PositionSet>(std::move(found[i]));
      tasks_.push_back(std::move(tasks[i]));
    }
  }

  Engine& engine_;
  const Table& table_;
  const TableState ahead_;
  Tasks tasks_;
  // Those with equality deletes, before and after one commit. A scan applies the newest of all its
  // equality deletes, so they cannot share one.
  std::array<Tasks, 2> keyed_;
};

// For reading the position deletes of the files that commits kept.
TableState WithReadAhead(TableState table, const std::vector<std::vector<FileChange>>& commits) {
  std::vector<WantedFile> files;
  for (const std::vector<FileChange>& changes : commits) {
    for (const auto& [before, after] : changes) {
      if (!before || !after || !HaveSameDeletes(*before, *after, FileContent::kEqualityDeletes))
        continue;
      for (const ScanTask* task : {&*before, &*after}) {
        for (const SharedEntry& entry : task->deletes) {
          if (entry->file.content == FileContent::kPositionDeletes)
            files.push_back({entry->file.path, entry->file.size});
        }
      }
    }
  }
  table.io = ReadingAhead(std::move(table.io), std::move(files));
  return table;
}

}  // namespace

void ChangelogForm::AddTo(Properties& options) const {
  std::string& text = options[kFormOption] = std::to_string(static_cast<int>(rows));
  for (const FieldId key : keys) text += fmt::format(",{}", key);
}

ChangelogForm ChangelogForm::TakeFrom(Properties& options) {
  const auto option = options.extract(kFormOption);
  if (!option) return {};
  const std::vector<std::string> numbers = Split(option.mapped(), ',');
  ChangelogForm form{static_cast<Rows>(ParseInteger(numbers[0]).value_or(0))};
  for (size_t i = 1; i < numbers.size(); ++i)
    form.keys.push_back(static_cast<FieldId>(ParseInteger(numbers[i]).value_or(0)));
  return form;
}

bound::Query ReadChanges(Engine& engine, const Table& table, std::vector<const Snapshot*> snapshots,
                         const ChangelogForm& form) {
  const TableMetadata& metadata = *table.metadata;
  for (const Field& added : ChangeColumns()) {
    if (FindChild(metadata.schema().fields, added.name) == nullptr) continue;
    throw Invalid("cannot read the changes of {}: it has a column {}", table.FullName(),
                  added.name);
  }
  std::erase_if(snapshots, [](const Snapshot* each) { return each->operation == "replace"; });
  auto changes =
      PlanChanges(table, snapshots, engine.workers(), [&] { engine.ThrowIfInterrupted(); });
  Changelog changelog(engine, table, WithReadAhead(table, changes));
  for (size_t i = 0; i < snapshots.size(); ++i)
    changelog.Add(static_cast<int32_t>(i), *snapshots[i], std::move(changes[i]));

  Tasks tasks = changelog.Finish();
  if (form.rows == ChangelogForm::Rows::kChanged)
    tasks = WithoutCarryOvers(engine, table, std::move(tasks));
  if (form.rows == ChangelogForm::Rows::kNet) tasks = NetChanges(engine, table, std::move(tasks));
  if (!form.keys.empty()) tasks = WithUpdates(engine, table, std::move(tasks), form.keys);
  bound::TableRows scan = bound::ScanOf(
      {table, IdOf(metadata.Head()), metadata.current_schema_id, std::move(tasks), true});
  scan.columns.insert(scan.columns.end(), scan.metadata.begin(), scan.metadata.end());
  return {scan.rows, std::move(scan.columns)};
}

}  // namespace bergy
