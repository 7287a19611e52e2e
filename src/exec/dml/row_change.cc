#include "exec/dml/row_change.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "duck/write/write_query.h"
#include "exec/dml/write_options.h"
#include "iceberg/scan/file_filter.h"
#include "iceberg/write/encoders/metrics.h"
#include "upkeep/compact/dead_rows.h"
#include "upkeep/sql_name.h"

namespace bergy::exec {

void AddPositions(RowPositions& rows, std::span<const int64_t> tasks,
                  std::span<const int64_t> positions) {
  for (size_t first = 0, end = 0; first < tasks.size(); first = end) {
    while (end < tasks.size() && tasks[end] == tasks[first]) ++end;
    std::shared_ptr<PositionSet>& all = rows[tasks[first]];
    if (!all) all = std::make_shared<PositionSet>();
    all->AddAll(positions.subspan(first, end - first));
  }
}

void AddPositions(RowPositions& rows, const RowPositions& more) {
  for (const auto& [task, positions] : more) {
    std::shared_ptr<PositionSet>& all = rows[task];
    if (!all) all = std::make_shared<PositionSet>();
    all->AddAll(*positions);
  }
}

int64_t CountRows(const RowPositions& rows) {
  int64_t count = 0;
  for (const auto& [task, positions] : rows) count += positions->size();
  return count;
}

RowChange::RowChange(Statement& statement, RowOperation operation, const plan::Target& target,
                     WriteTarget table)
    : statement_(statement),
      operation_(operation),
      options_(target.options),
      table_(std::move(table)),
      merges_on_read_(GetText(metadata().properties, operation.mode) == "merge-on-read" &&
                      metadata().format_version > 1),
      rows_(bound::ScanOf(ScanOf({}))) {
  qualifier_ = target.alias ? std::vector{*target.alias} : NameOf(table_).parts;
  if (!target.alias && !EqualsIgnoreCase(qualifier_.back(), target.name.parts.back()))
    qualifier_.push_back(target.name.parts.back());
  scope_ = spark::Scope(rows_.columns, qualifier_);
  for (const Field& column : MetadataColumns(metadata()))
    scope_.Add({rows_.Metadata(column.name), qualifier_, spark::Attribute::Role::kMetadata});
}

FieldPath RowChange::Resolve(const ColumnName& name) const {
  const spark::Scope::Matches matches = scope_.Find(name);
  const auto place =
      matches.found.size() == 1 ? matches.found[0] - scope_.all().data() : std::ssize(scope_.all());
  const std::vector<Field>& columns = metadata().schema().fields;
  if (place >= std::ssize(columns)) return FindPath(columns, name);
  if (matches.parts == name.size()) return {&columns[place]};
  return FindPath(columns, {name.begin() + static_cast<ptrdiff_t>(matches.parts) - 1, name.end()});
}

Condition RowChange::Analyze(const Expr& condition, const bound::Rel& source) {
  const bound::Rel rows =
      source ? bound::JoinOf(rows_.rows, bound::Join::Kind::kInner, source) : rows_.rows;
  return statement_.session.engine.Analyze(rows, condition, metadata().schema().fields);
}

void RowChange::Plan(Condition scope, bool uses_unchanged_rows) {
  RequireIsolated(options_, table_, scope.may);
  proven_ = std::move(scope.must);
  std::vector<FieldId> metrics = ColumnsOf(proven_);
  if (!merges_on_read_)
    std::ranges::copy(MetricsForCopying(metadata().schema()), std::back_inserter(metrics));
  tasks_ = PlanScan(table_, table_.head(), scope.may, statement_.session.engine.workers(), metrics)
               .tasks;
  if (!merges_on_read_)
    std::ranges::stable_sort(tasks_, {}, [](auto& it) -> auto& { return it.data.file.partition; });
  for (size_t i = 0; i < tasks_.size(); ++i) tasks_[i].number = static_cast<int64_t>(i);
  // Two statements that replace the same rows must not leave the new rows of both.
  const bool serializable =
      inserted_ || GetText(metadata().properties, operation_.isolation) == "serializable";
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
    rows += engine
                .FirstRow(bound::Grouped(rows_.Again(ScanOf(std::move(uncounted))), {},
                                         {bound::CountRows()}))[0]
                .integer();
  return rows;
}

TableScan RowChange::ScanOf(std::vector<ScanTask> tasks) const {
  return {table_, IdOf(table_.head()), metadata().current_schema_id, std::move(tasks)};
}

bound::Rel RowChange::From() const {
  std::vector<ScanTask> tasks;
  std::ranges::copy_if(tasks_, std::back_inserter(tasks),
                       [&](const ScanTask& task) { return !dropped_.contains(task.number); });
  return rows_.Again(ScanOf(std::move(tasks)));
}

bound::Rel RowChange::From(const RowPositions& rows) const {
  std::vector<ScanTask> tasks;
  for (const auto& [number, positions] : rows) tasks.emplace_back(tasks_[number]).only = positions;
  return rows_.Again(ScanOf(std::move(tasks)));
}

RowPositions RowChange::Find(const Expr& condition) {
  RowPositions found;
  const bound::Query query = bound::Select(bound::Where(From(), condition),
                                           {Metadata(kTaskColumn), Metadata(kPositionColumn)});
  statement_.session.engine.ForEachBlock(
      query, [&](const Engine::Numbers& rows) { AddPositions(found, rows[0], rows[1]); });
  return found;
}

void RowChange::Remove(const RowPositions& rows) { AddPositions(removed_, rows); }

int64_t RowChange::Delete(const Expr& condition) {
  Plan(Analyze(condition), false);
  const int64_t dropped = DropFiles();
  const RowPositions found = Find(condition);
  Remove(found);
  return dropped + CountRows(found);
}

// Numbers that an open transaction gave out change if another commit comes before its own, so they
// are never stored. The row inherits new ones instead.
Expr RowChange::Lineage(const char* column, int64_t first_unsettled) const {
  return bound::Case(
      {bound::Compare(bound::Operator::kLess, {Metadata(column), bound::Long(first_unsettled)}),
       Metadata(column)});
}

bound::Query RowChange::NewRows(std::vector<Expr> values, const bound::Rel& from, bool keeps_id,
                                bool keeps_age) const {
  const TableMetadata& committed = statement_.Committed(table_);
  const Expr none = bound::Null({spark::Kind::kLong});
  if (metadata().format_version >= 3) {
    values.insert(
        values.end(),
        {keeps_id ? Lineage(kRowIdColumn, committed.next_row_id) : none,
         keeps_age ? Lineage(kLastUpdatedColumn, committed.last_sequence_number + 1) : none});
  }
  return bound::Select(from, values);
}

void RowChange::Add(const std::vector<Expr>& values, const bound::Rel& from, bool replaces) {
  new_rows_.push_back(NewRows(values, from, replaces, false));
}

std::optional<WriteSource> RowChange::AllNewRows() const {
  if (new_rows_.empty()) return std::nullopt;
  const bound::Query all = bound::UnionAll(new_rows_);
  return WriteSource{all.rows, bound::Refs(all.columns)};
}

void RowChange::Commit(Counts counts) {
  PendingFiles files(table_.io);
  std::vector<ContentFile> added;
  if (inserted_) added = WriteQuery(statement_.session.engine, metadata(), *inserted_, files);
  for (const ContentFile& file : added) counts.inserted += file.record_count;
  if (!merges_on_read_ && GetText(metadata().properties, operation_.mode) == "merge-on-read") {
    statement_.out.Warn(
        fmt::format("format version 1 has no delete files, so {} is taken as copy-on-write",
                    operation_.mode.name));
  }
  const bool only_deletes = counts.inserted + counts.updated == 0 && !read_.uses_unchanged_rows;
  Change change{!merges_on_read_ ? Intent::kOverwrite
                : only_deletes   ? Intent::kRowDelete
                                 : Intent::kRowUpdate};
  change.added = std::move(added);
  change.read = read_;
  if (!merges_on_read_)
    change.summary[kChangedRows] =
        std::to_string(counts.inserted + counts.updated + counts.deleted);
  for (const int64_t number : dropped_) change.removed.push_back(tasks_[number].data.file);
  const auto write_new_rows = [&] {
    if (const std::optional<WriteSource> rows = AllNewRows())
      std::ranges::move(
          WriteQuery(statement_.session.engine, WithLineage(metadata()), *rows, files),
          std::back_inserter(change.added));
  };
  if (merges_on_read_) {
    std::vector<DeadRows> dead;
    for (const auto& [number, positions] : removed_) dead.push_back({tasks_[number], positions});
    MarkDeleted(statement_.session.engine, table_, std::move(dead), change, files, write_new_rows);
  } else {
    CopyOnWrite(change, files);
  }
  statement_.Commit(table_, std::move(change), files);
  statement_.out.Changed(counts.inserted + counts.updated + counts.deleted);
  statement_.out.Status(fmt::format("Changed {}: {} inserted, {} updated, {} deleted",
                                    table_.Describe(), Count(counts.inserted, "row"),
                                    counts.updated, counts.deleted));
}

}  // namespace bergy::exec
