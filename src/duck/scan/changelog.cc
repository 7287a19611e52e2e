#include "duck/scan/changelog.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/file_changes.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using Tasks = std::vector<ScanTask>;

using bound::Expr;

constexpr auto kAddedColumns =
    std::to_array({"_change_type", "_change_ordinal", "_commit_snapshot_id"});

// The rows of one type of change. A task's number is its commit's ordinal, unless it is compared.
struct Side {
  const char* type = nullptr;
  Tasks shared;    // of any commits, and read in one scan
  Tasks own;       // of one commit: a scan applies the newest of all its equality deletes
  Tasks compared;  // of one commit, and changed in the rows that the other side's lack
};

class Changelog {
 public:
  // `ahead` is the table, for reading its position deletes.
  Changelog(Engine& engine, const Table& table, TableState ahead)
      : engine_(engine), table_(table), ahead_(std::move(ahead)) {}

  void Add(const Snapshot& snapshot, std::vector<FileChange> changes) {
    engine_.ThrowIfInterrupted();
    std::vector<FileChange> by_position;
    for (FileChange& change : changes) {
      if (!change.after) {
        Put(deleted_, std::move(*change.before));
      } else if (!change.before) {
        Put(inserted_, std::move(*change.after));
      } else if (HaveSameDeletes(*change.before, *change.after, FileContent::kEqualityDeletes)) {
        by_position.push_back(std::move(change));
      } else {
        change.before->number = change.after->number = std::ssize(deleted_.compared);
        deleted_.compared.push_back(std::move(*change.before));
        inserted_.compared.push_back(std::move(*change.after));
      }
    }
    PutPositions(std::move(by_position));
    const std::vector<Expr> commit = {bound::Int(static_cast<int32_t>(ids_.size())),
                                      bound::Long(snapshot.id)};
    if (!deleted_.compared.empty()) Compare(commit);
    for (Side* side : {&deleted_, &inserted_}) {
      if (!side->own.empty()) Select(*side, commit, Scan(std::exchange(side->own, {})));
    }
    ids_.emplace_back(snapshot.id);
  }

  bound::Query Finish() {
    const Expr ids = bound::ConstantOf(Literal(ids_), spark::ArrayOf({spark::Kind::kLong}));
    for (Side* side : {&deleted_, &inserted_}) {
      const bound::TableRows rows = Scan(std::move(side->shared));
      const Expr ordinal = bound::Ref(rows.Metadata(kTaskColumn));
      const Expr id =
          bound::NativeCall("list_extract", {ids, bound::CallOf("+", {ordinal, bound::Long(1)})},
                            {spark::Kind::kLong});
      Select(*side, {bound::Cast(ordinal, {spark::Kind::kInt}), id}, rows);
    }
    bound::Query all = bound::UnionAll(std::move(queries_));
    for (size_t i = 0; i < kAddedColumns.size(); ++i)
      all.columns[all.columns.size() - kAddedColumns.size() + i].name = kAddedColumns[i];
    return all;
  }

 private:
  void Put(Side& side, ScanTask task) {
    task.number = std::ssize(ids_);
    (task.has(FileContent::kEqualityDeletes) ? side.own : side.shared).push_back(std::move(task));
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
      if (both.size() > deleted[i]->size())
        Put(i % 2 == 0 ? deleted_ : inserted_, std::move(tasks[i]));
    }
  }

  void Compare(const std::vector<Expr>& commit) {
    const auto one_way = [&](const Side& side, const Side& other) {
      bound::TableRows kept = Scan(side.compared);
      const bound::TableRows others = Scan(other.compared);
      const auto same = [&](const char* column) {
        return bound::Equal(bound::Ref(kept.Metadata(column)), bound::Ref(others.Metadata(column)));
      };
      kept.rows = bound::JoinOf(kept.rows, bound::Join::Kind::kAnti, others.rows,
                                bound::And({same(kTaskColumn), same(kPositionColumn)}));
      Select(side, commit, kept);
    };
    one_way(deleted_, inserted_);
    // Rows can come back only if some deletes went.
    if (!std::ranges::equal(deleted_.compared, inserted_.compared, KeepsDeletes))
      one_way(inserted_, deleted_);
    deleted_.compared.clear();
    inserted_.compared.clear();
  }

  bound::TableRows Scan(Tasks tasks) const {
    return bound::ScanOf({table_, IdOf(table_.metadata->Head()), table_.metadata->current_schema_id,
                          std::move(tasks)});
  }

  void Select(const Side& side, const std::vector<Expr>& commit, const bound::TableRows& from) {
    std::vector<Expr> values = bound::Refs(from.columns);
    values.insert(values.end(), {bound::Text(side.type), commit[0], commit[1]});
    queries_.push_back(bound::Select(from.rows, values));
  }

  Engine& engine_;
  const Table& table_;
  const TableState ahead_;
  Side deleted_{"DELETE"};
  Side inserted_{"INSERT"};
  Literal::List ids_;  // by ordinal
  std::vector<bound::Query> queries_;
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

bound::Query ReadChanges(Engine& engine, const Table& table,
                         std::vector<const Snapshot*> snapshots) {
  for (const char* name : kAddedColumns) {
    if (FindChild(table.metadata->schema().fields, name) != nullptr)
      throw Invalid("cannot read the changes of {}: it has a column {}", table.FullName(), name);
  }
  std::erase_if(snapshots, [](const Snapshot* each) { return each->operation == "replace"; });
  auto changes =
      PlanChanges(table, snapshots, engine.workers(), [&] { engine.ThrowIfInterrupted(); });
  Changelog changelog(engine, table, WithReadAhead(table, changes));
  for (size_t i = 0; i < snapshots.size(); ++i) changelog.Add(*snapshots[i], std::move(changes[i]));
  return changelog.Finish();
}

}  // namespace bergy
