#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "exec/session/statement.h"
#include "iceberg/spec/properties.h"

namespace bergy::sql {

// In the summary of a copy-on-write snapshot, whose other counts include the rows that it copied.
inline constexpr const char* kChangedRows = "bergy.changed-rows";

// The table properties by which DELETE, UPDATE or MERGE works.
struct RowOperation {
  const Property& mode;
  const Property& isolation;
};

// Rows of the target, by the number of their task.
using RowPositions = std::map<int64_t, std::shared_ptr<PositionSet>>;

// Returns false if the row was there already.
bool AddPosition(RowPositions& rows, int64_t task, int64_t position);

// What a DELETE, UPDATE or MERGE does to its target. The statement says which rows go, by their
// positions, and gives queries for the new rows; this writes either mode's files and commits.
class RowChange {
 public:
  // Parses the target's name and alias. `with` is a WITH clause for all of the statement's queries.
  RowChange(Statement& statement, RowOperation operation, std::string with);

  const TableMetadata& metadata() const { return *table_.metadata; }
  const std::string& alias() const { return alias_; }

  // A query, with the WITH clause.
  std::string Query(const std::string& body) const { return with_ + body; }

  // A column of the target, such as kTaskColumn, in the engine's SQL.
  std::string Column(const std::string& name) const;

  // A column as the user wrote it, which may start with the alias. Empty if the target lacks it.
  FieldPath Resolve(const ColumnName& name) const;

  // How many times the statement's queries have named the target so far.
  int64_t reads() const { return statement_.Reads(table_); }

  // `others`, if not empty, starts with a comma and continues the FROM clause.
  Condition Analyze(const std::string& condition, const std::string& others = "");

  // Finds the files that may have rows in `scope.may`, which is also where other commits conflict.
  void Plan(Condition scope, bool uses_unchanged_rows);

  // Removes, without reading them, the planned files whose every row matches `scope.must`. Returns
  // how many rows they had.
  int64_t DropFiles();

  // FROM clauses for the planned files that remain, and for just some of their rows.
  std::string From();
  std::string From(const RowPositions& rows);

  // The rows of From() that `condition` is true of.
  RowPositions Find(const std::string& condition);

  void Remove(const RowPositions& rows);

  // The target's columns that the values refer to. They may also refer to `source`, a FROM clause's
  // text.
  std::set<std::string> ColumnsIn(const std::vector<std::string>& values,
                                  const std::string& source);

  // Adds a row for each that `from` gives, with a value for each column. If `replaces`, `from` has
  // the target's old row, and in version 3 its kRowIdColumn, which the new one keeps.
  void Add(const std::vector<std::string>& values, const std::string& from, bool replaces);

  struct Counts {
    int64_t inserted = 0;
    int64_t updated = 0;
    int64_t deleted = 0;
  };
  void Commit(const Counts& counts);

 private:
  std::string From(std::vector<ScanTask> tasks);
  std::string Lineage(const char* column, int64_t first_unsettled) const;
  std::string NewRows(std::vector<std::string> values, const std::string& row_id,
                      const std::string& last_updated, const std::string& from) const;
  void CopyOnWrite(Change& change);

  Statement& statement_;
  RowOperation operation_;
  std::string with_;
  WriteTarget table_;
  std::string alias_;
  ReadSet read_;
  Predicate proven_;
  std::vector<ScanTask> tasks_;  // by number
  std::set<int64_t> dropped_;
  RowPositions removed_;
  std::vector<std::string> new_rows_;
};

int64_t CountRows(const RowPositions& rows);

}  // namespace bergy::sql
