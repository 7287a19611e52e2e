#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "duck/write/write_query.h"
#include "exec/session/statement.h"
#include "iceberg/spec/properties.h"
#include "spark/plan/changes.h"

namespace bergy::exec {

// The table properties by which DELETE, UPDATE or MERGE works.
struct RowOperation {
  const Property& mode;
  const Property& isolation;
};

inline constexpr RowOperation kDeletion{property::kDeleteMode, property::kDeleteIsolation};

// Rows of the target, by the number of their task.
using RowPositions = std::map<int64_t, std::shared_ptr<PositionSet>>;

// There is a task for each position.
void AddPositions(RowPositions& rows, std::span<const int64_t> tasks,
                  std::span<const int64_t> positions);
void AddPositions(RowPositions& rows, const RowPositions& more);

// What a DELETE, UPDATE or MERGE does to its target. The statement says which rows go, by their
// positions, and gives queries for the new rows; this writes either mode's files and commits.
class RowChange {
 public:
  RowChange(Statement& statement, RowOperation operation, const plan::Target& target,
            WriteTarget table);

  const TableMetadata& metadata() const { return *table_.metadata; }
  const std::vector<std::string>& qualifier() const { return qualifier_; }

  // The target's columns, which all that From gives have, and the names by which users know them.
  const bound::TableRows& table() const { return rows_; }
  const spark::Scope& scope() const { return scope_; }

  // Such as kTaskColumn.
  Expr Metadata(const char* name) const { return bound::Ref(rows_.Metadata(name)); }

  // A column as the user wrote it, which may start with the alias. Empty if the target lacks it.
  FieldPath Resolve(const ColumnName& name) const;

  // How many times the statement's queries have named the target so far.
  int64_t reads() const { return statement_.Reads(table_); }

  // The condition may also use the columns of `source`, if there is one.
  Condition Analyze(const Expr& condition, const bound::Rel& source = nullptr);

  // Finds the files that may have rows in `scope.may`, which is also where other commits conflict.
  void Plan(Condition scope, bool uses_unchanged_rows);

  // Removes, without reading them, the planned files whose every row matches `scope.must`. Returns
  // how many rows they had.
  int64_t DropFiles();

  // The planned files that remain, and just some of their rows.
  bound::Rel From() const;
  bound::Rel From(const RowPositions& rows) const;

  // The rows of From() that `condition` is true of.
  RowPositions Find(const Expr& condition);

  void Remove(const RowPositions& rows);

  // Adds a row for each that `from` gives, with a value for each column. If `replaces`, `from` has
  // the target's old row, and in version 3 its kRowIdColumn, which the new one keeps.
  void Add(const std::vector<Expr>& values, const bound::Rel& from, bool replaces);

  // Tells, after Plan, what the statement's updates will give the columns.
  void WillUpdate(const std::vector<std::vector<Expr>>& updates);

  // Whether an update need not give this column, since its rows keep their places in their files.
  bool Keeps(size_t column) const { return assigned_ && !assigned_->contains(column); }
  bool updates_in_place() const { return assigned_.has_value(); }

  // Gives `rows` the values of one of those updates. `from` has each of them once, and says which
  // it is by `task` and `position`. It is as for Add.
  void Update(const RowPositions& rows, const std::vector<Expr>& values, const bound::Rel& from,
              const Expr& task, const Expr& position);

  // Plans, and removes the rows that the condition is true of. Returns their count.
  int64_t Delete(const Expr& condition);

  // Adds the rows of an INSERT, which Commit counts itself.
  void Insert(WriteSource source) { inserted_ = std::move(source); }

  struct Counts {
    int64_t inserted = 0;
    int64_t updated = 0;
    int64_t deleted = 0;
  };
  void Commit(Counts counts);

 private:
  TableScan ScanOf(std::vector<ScanTask> tasks) const;
  Expr Lineage(const char* column, int64_t first_unsettled) const;
  bound::Query NewRows(std::vector<Expr> values, const bound::Rel& from, bool keeps_id,
                       bool keeps_age) const;
  bool IsLaidOut(const ScanTask& task) const;
  Patches TakePatches();
  void CopyOnWrite(Change& change, PendingFiles& files);
  std::optional<WriteSource> AllNewRows() const;

  Statement& statement_;
  RowOperation operation_;
  Properties options_;  // of the write

  WriteTarget table_;
  bool merges_on_read_;
  std::vector<std::string> qualifier_;
  bound::TableRows rows_;
  spark::Scope scope_;
  ReadSet read_;
  Predicate proven_;
  std::vector<ScanTask> tasks_;  // by number
  std::set<int64_t> dropped_;
  RowPositions removed_;
  std::vector<bound::Query> new_rows_;
  std::optional<WriteSource> inserted_;

  // If rows are updated in place.
  std::optional<std::set<size_t>> assigned_;
  RowPositions patched_;
  std::vector<bound::Query> patches_;
  bool are_patches_in_order_ = false;
};

int64_t CountRows(const RowPositions& rows);

}  // namespace bergy::exec
