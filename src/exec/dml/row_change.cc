#include "exec/dml/row_change.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "duck/write_query.h"
#include "iceberg/scan/file_filter.h"
#include "upkeep/compact/dead_rows.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

constexpr const char* kNoNumber = "NULL::BIGINT";

// A query that binds the values. An aggregate or explode would change the number of rows, and a
// WHERE clause allows neither.
std::string Trial(const std::vector<std::string>& values, const std::string& from) {
  return fmt::format("SELECT 1 FROM {} WHERE {} IS NULL", from, Join(values, " IS NULL OR "));
}

}  // namespace

bool AddPosition(RowPositions& rows, int64_t task, int64_t position) {
  std::shared_ptr<PositionSet>& positions = rows[task];
  if (!positions) positions = std::make_shared<PositionSet>();
  return positions->Add(position);
}

int64_t CountRows(const RowPositions& rows) {
  int64_t count = 0;
  for (const auto& [task, positions] : rows) count += positions->size();
  return count;
}

RowChange::RowChange(Statement& statement, RowOperation operation, std::string with)
    : statement_(statement), operation_(operation), with_(std::move(with)) {
  const Name name = statement.in.DottedName("a table");
  table_ = statement.WritableTable(name);
  alias_ = statement.translator.OptionalAlias().value_or(name.parts.back());
}

std::string RowChange::Column(const std::string& name) const {
  return out::Name(alias_) + '.' + out::Name(name);
}

FieldPath RowChange::Resolve(const ColumnName& name) const {
  const std::vector<Field>& columns = metadata().schema().fields;
  // The alias may follow a namespace and a catalog, if it is the table's own name.
  const auto names_target = [&](const ColumnName& qualifier) {
    return EqualsIgnoreCase(qualifier.back(), alias_) &&
           (qualifier.size() == 1 ||
            Lower('.' + table_.FullName()).ends_with(Lower('.' + Join(qualifier, "."))));
  };
  for (auto rest = name.begin() + 1; rest < name.end(); ++rest) {
    if (!names_target({name.begin(), rest})) continue;
    if (FieldPath path = FindPath(columns, {rest, name.end()}); !path.empty()) return path;
  }
  return FindPath(columns, name);
}

Condition RowChange::Analyze(const std::string& condition, const std::string& others) {
  const std::string query =
      fmt::format("SELECT 1 FROM {}{} WHERE {}", From(std::vector<ScanTask>{}), others, condition);
  return statement_.session.engine.Analyze(Query(query), metadata().schema().fields);
}

void RowChange::Plan(Condition scope, bool uses_unchanged_rows) {
  proven_ = std::move(scope.must);
  tasks_ = PlanScan(table_, table_.head(), scope.may, statement_.session.engine.workers(),
                    ColumnsOf(proven_))
               .tasks;
  for (size_t i = 0; i < tasks_.size(); ++i) tasks_[i].number = static_cast<int64_t>(i);
  const bool serializable = GetText(metadata().properties, operation_.isolation) == "serializable";
  // A query on the target itself may depend on any of its rows.
  read_ = {IdOf(table_.head()), reads() > 0 ? Predicate() : std::move(scope.may),
           serializable ? Isolation::kSerializable : Isolation::kSnapshot,
           uses_unchanged_rows || reads() > 0};
}

int64_t RowChange::DropFiles() {
  const FileFilter filter(proven_, metadata());
  std::vector<ScanTask> counted;
  std::vector<ScanTask> uncounted;
  for (const ScanTask& task : tasks_) {
    if (filter.Test(task.data.file) != Match::kAll) continue;
    dropped_.insert(task.number);
    (task.has(FileContent::kEqualityDeletes) ? uncounted : counted).push_back(task);
  }
  int64_t rows = 0;
  Engine& engine = statement_.session.engine;
  engine.ReadDeletedPositions(
      table_, counted, [&](const ScanTask& task, const PositionSet& deleted) {
        rows += std::max<int64_t>(task.data.file.record_count - deleted.size(), 0);
      });
  // Only its keys can tell how many of a file's rows equality deletes have left.
  if (!uncounted.empty())
    rows += engine.Evaluate("count(*) FROM " + From(std::move(uncounted))).integer();
  return rows;
}

std::string RowChange::From(std::vector<ScanTask> tasks) {
  const TableScan scan{table_, IdOf(table_.head()), metadata().current_schema_id, std::move(tasks)};
  return statement_.session.engine.Attach(scan) + " AS " + out::Name(alias_);
}

std::string RowChange::From() {
  std::vector<ScanTask> tasks;
  std::ranges::copy_if(tasks_, std::back_inserter(tasks),
                       [&](const ScanTask& task) { return !dropped_.contains(task.number); });
  return From(std::move(tasks));
}

std::string RowChange::From(const RowPositions& rows) {
  std::vector<ScanTask> tasks;
  for (const auto& [number, positions] : rows) tasks.emplace_back(tasks_[number]).only = positions;
  return From(std::move(tasks));
}

RowPositions RowChange::Find(const std::string& condition) {
  RowPositions found;
  const std::string query = fmt::format("SELECT {}, {} FROM {} WHERE {}", Column(kTaskColumn),
                                        Column(kPositionColumn), From(), condition);
  statement_.session.engine.ForEachRow(Query(query), [&](const Literal::List& row) {
    AddPosition(found, row[0].integer(), row[1].integer());
  });
  return found;
}

void RowChange::Remove(const RowPositions& rows) {
  for (const auto& [number, positions] : rows) {
    std::shared_ptr<PositionSet>& all = removed_[number];
    if (!all) all = std::make_shared<PositionSet>();
    all->AddAll(*positions);
  }
}

// Numbers that an open transaction gave out change if another commit comes before its own, so they
// are never stored. The row inherits new ones instead.
std::string RowChange::Lineage(const char* column, int64_t first_unsettled) const {
  return fmt::format("CASE WHEN {0} < {1} THEN {0} END", Column(column), first_unsettled);
}

std::string RowChange::NewRows(std::vector<std::string> values, const std::string& row_id,
                               const std::string& last_updated, const std::string& from) const {
  if (metadata().format_version >= 3) values.insert(values.end(), {row_id, last_updated});
  return fmt::format("SELECT {} FROM {}", Join(values, ", "), from);
}

std::set<std::string> RowChange::ColumnsIn(const std::vector<std::string>& values,
                                           const std::string& source) {
  return statement_.session.engine.ColumnsOfTasks(
      Query(Trial(values, From(std::vector<ScanTask>{}) + ", " + source)));
}

void RowChange::Add(const std::vector<std::string>& values, const std::string& from,
                    bool replaces) {
  statement_.session.engine.Describe(Query(Trial(values, from)));
  const std::string row_id = Lineage(kRowIdColumn, statement_.Committed(table_).next_row_id);
  new_rows_.push_back(NewRows(values, replaces ? row_id : kNoNumber, kNoNumber, from));
}

void RowChange::CopyOnWrite(Change& change) {
  std::vector<ScanTask> survivors;
  for (const auto& [number, positions] : removed_) {
    const ScanTask& task = tasks_[number];
    change.removed.push_back(task.data.file);
    if (positions->size() < task.data.file.record_count)
      survivors.emplace_back(task).except = positions;
  }
  if (survivors.empty()) return;
  std::vector<std::string> values;
  for (const Field& column : metadata().schema().fields) values.push_back(Column(column.name));
  const TableMetadata& committed = statement_.Committed(table_);
  new_rows_.insert(new_rows_.begin(),
                   NewRows(values, Lineage(kRowIdColumn, committed.next_row_id),
                           Lineage(kLastUpdatedColumn, committed.last_sequence_number + 1),
                           From(std::move(survivors))));
}

void RowChange::Commit(const Counts& counts) {
  bool merge_on_read = GetText(metadata().properties, operation_.mode) == "merge-on-read";
  if (merge_on_read && metadata().format_version == 1) {
    statement_.out.Status(fmt::format(
        "warning: format version 1 has no delete files, so {} is taken as copy-on-write",
        operation_.mode.name));
    merge_on_read = false;
  }
  const bool only_deletes = counts.inserted + counts.updated == 0 && !read_.uses_unchanged_rows;
  Change change{!merge_on_read ? Intent::kOverwrite
                : only_deletes ? Intent::kRowDelete
                               : Intent::kRowUpdate};
  change.read = read_;
  if (!merge_on_read)
    change.summary[kChangedRows] =
        std::to_string(counts.inserted + counts.updated + counts.deleted);
  for (const int64_t number : dropped_) change.removed.push_back(tasks_[number].data.file);
  PendingFiles files(table_.io);
  const auto write_new_rows = [&] {
    if (new_rows_.empty()) return;
    const TableMetadata layout = WithLineage(metadata());
    WriteSource source{Query(Join(new_rows_, " UNION ALL "))};
    while (source.columns < layout.schema().fields.size())
      source.values.push_back(SourceColumn(source.columns++));
    std::ranges::move(WriteQuery(statement_.session.engine, layout, source, files),
                      std::back_inserter(change.added));
  };
  if (merge_on_read) {
    std::vector<DeadRows> dead;
    for (const auto& [number, positions] : removed_) dead.push_back({tasks_[number], positions});
    MarkDeleted(statement_.session.engine, table_, std::move(dead), change, files, write_new_rows);
  } else {
    CopyOnWrite(change);
    write_new_rows();
  }
  statement_.Commit(table_, std::move(change), files);
  statement_.out.Status(fmt::format("Changed {}: {} inserted, {} updated, {} deleted",
                                    table_.Describe(), Count(counts.inserted, "row"),
                                    counts.updated, counts.deleted));
}

}  // namespace bergy::sql
