#include "duck/scan/changelog.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "duck/print/sql_text.h"
#include "iceberg/scan/file_changes.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

namespace out = engine_sql;
using Tasks = std::vector<ScanTask>;

// It is a balanced tree, as the engine limits a query's depth.
std::string Union(std::span<const std::string> queries) {
  if (queries.size() == 1) return queries[0];
  const size_t half = queries.size() / 2;
  return fmt::format("({}) UNION ALL ({})", Union(queries.first(half)),
                     Union(queries.subspan(half)));
}

// The rows of one type of change. A task's number is its commit's ordinal, unless it is compared.
struct Side {
  const char* type = nullptr;
  Tasks shared;    // of any commits, and read in one scan
  Tasks own;       // of one commit: a scan applies the newest of all its equality deletes
  Tasks compared;  // of one commit, and changed in the rows that the other side's lack
};

class Changelog {
 public:
  Changelog(Engine& engine, const Table& table) : engine_(engine), table_(table) {}

  void Add(const Snapshot& snapshot) {
    engine_.ThrowIfInterrupted();
    std::vector<FileChange> by_position;
    for (FileChange& change : PlanChanges(table_, snapshot)) {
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
    const std::string commit = fmt::format("{}::INTEGER, {}::BIGINT", ids_.size(), snapshot.id);
    if (!deleted_.compared.empty()) Compare(commit);
    for (Side* side : {&deleted_, &inserted_}) {
      if (!side->own.empty()) Select(*side, commit, Scan(std::exchange(side->own, {})));
    }
    ids_.push_back(std::to_string(snapshot.id));
  }

  std::string Finish() {
    const std::string commit = fmt::format("{0}::INTEGER, ([{1}]::BIGINT[])[{0} + 1]",
                                           out::Name(kTaskColumn), Join(ids_, ", "));
    for (Side* side : {&deleted_, &inserted_}) Select(*side, commit, Scan(std::move(side->shared)));
    std::vector<std::string> names;
    for (const Field& column : table_.metadata->schema().fields)
      names.push_back(out::Name(column.name));
    return fmt::format(
        "(SELECT * FROM ({}) AS changes({}, _change_type, _change_ordinal, _commit_snapshot_id))",
        Union(queries_), Join(names, ", "));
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
        table_, tasks, [&](const ScanTask& /*task*/, PositionSet positions) {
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

  void Compare(const std::string& commit) {
    const auto one_way = [&](const Side& side, const Side& other) {
      Select(side, commit,
             fmt::format("{0} AS kept ANTI JOIN (SELECT {2} AS t, {3} AS p FROM {1}) AS other "
                         "ON kept.{2} = other.t AND kept.{3} = other.p",
                         Scan(side.compared), Scan(other.compared), out::Name(kTaskColumn),
                         out::Name(kPositionColumn)));
    };
    one_way(deleted_, inserted_);
    // Rows can come back only if some deletes went.
    if (!std::ranges::equal(deleted_.compared, inserted_.compared, KeepsDeletes))
      one_way(inserted_, deleted_);
    deleted_.compared.clear();
    inserted_.compared.clear();
  }

  std::string Scan(Tasks tasks) {
    return engine_.Attach({table_, IdOf(table_.metadata->Head()),
                           table_.metadata->current_schema_id, std::move(tasks)});
  }

  void Select(const Side& side, const std::string& commit, const std::string& from) {
    queries_.push_back(fmt::format("SELECT *, '{}', {} FROM {}", side.type, commit, from));
  }

  Engine& engine_;
  const Table& table_;
  Side deleted_{"DELETE"};
  Side inserted_{"INSERT"};
  std::vector<std::string> ids_;  // by ordinal
  std::vector<std::string> queries_;
};

}  // namespace

std::string AttachChanges(Engine& engine, const Table& table,
                          std::vector<const Snapshot*> snapshots) {
  for (const char* name : {"_change_type", "_change_ordinal", "_commit_snapshot_id"}) {
    if (FindChild(table.metadata->schema().fields, name) != nullptr)
      throw Invalid("cannot read the changes of {}: it has a column {}", table.FullName(), name);
  }
  std::erase_if(snapshots, [](const Snapshot* each) { return each->operation == "replace"; });
  Changelog changelog(engine, table);
  for (const Snapshot* snapshot : snapshots) changelog.Add(*snapshot);
  return changelog.Finish();
}

}  // namespace bergy
