// The part of RowChange that rewrites data files.

#include <algorithm>
#include <iterator>

#include "exec/dml/row_change.h"

namespace bergy::exec {
namespace {

// Whether a change to this column could move a row to another partition, or another place in the
// table's order.
bool PlacesRows(const TableMetadata& table, const Field& column) {
  const auto is_within = [&](const auto& field) {
    return field.transform.kind != Transform::Kind::kVoid &&
           (field.source_id == column.id ||
            FindField(column.type.fields, field.source_id) != nullptr);
  };
  return std::ranges::any_of(table.spec().fields, is_within) ||
         std::ranges::any_of(table.sort_order().fields, is_within);
}

}  // namespace

// Whether the file's rows are partitioned and sorted as the table's new files are.
bool RowChange::IsLaidOut(const ScanTask& task) const {
  const ContentFile& file = task.data.file;
  const SortOrder& order = metadata().sort_order();
  return file.partition.spec_id == metadata().default_spec_id &&
         (order.fields.empty() || file.sort_order_id == order.id);
}

void RowChange::WillUpdate(const std::vector<std::vector<Expr>>& updates) {
  if (merges_on_read_ || !std::ranges::all_of(tasks_, std::bind_front(&RowChange::IsLaidOut, this)))
    return;
  std::set<size_t> assigned;
  const std::vector<Field>& columns = metadata().schema().fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto keeps = [&](const std::vector<Expr>& values) {
      const auto* old = values[i]->If<bound::Reference>();
      return old != nullptr && old->id == rows_.columns[i].id;
    };
    if (std::ranges::all_of(updates, keeps)) continue;
    if (PlacesRows(metadata(), columns[i]) || columns[i].type.kind == Type::Kind::kUnknown) return;
    assigned.insert(i);
  }
  assigned_ = std::move(assigned);
}

void RowChange::Update(const RowPositions& rows, const std::vector<Expr>& values,
                       const bound::Rel& from, const Expr& task, const Expr& position) {
  if (rows.empty()) return;
  if (!assigned_) {
    Remove(rows);
    return Add(values, from, true);
  }
  AddPositions(patched_, rows);
  std::vector<Expr> patch = {task, position};
  for (const size_t i : *assigned_)
    patch.push_back(bound::Store(values[i], metadata().schema().fields[i]));
  // The row inherits the sequence number of this commit.
  if (metadata().format_version >= 3) patch.push_back(bound::Null({spark::Kind::kLong}));
  if (patch.size() == 2) return;
  are_patches_in_order_ = patches_.empty() && from->If<bound::Scan>() != nullptr &&
                          std::ranges::none_of(patch, [](auto& it) { return it->has_subquery; });
  patches_.push_back(bound::Select(from, patch));
}

Patches RowChange::TakePatches() {
  Patches patches{.rows = std::move(patched_), .values = bound::UnionAll(std::move(patches_))};
  for (const size_t i : *assigned_) patches.columns.push_back(metadata().schema().fields[i].id);
  if (metadata().format_version >= 3) patches.columns.push_back(kLastUpdatedId);
  auto& [rows, columns] = patches.values;
  if (!are_patches_in_order_)
    rows = bound::Sorted(rows, {{bound::Ref(columns[0])}, {bound::Ref(columns[1])}});
  return patches;
}

void RowChange::CopyOnWrite(Change& change, PendingFiles& files) {
  const TableMetadata& committed = statement_.Committed(table_);
  const bool is_sorted = !metadata().sort_order().fields.empty();
  CarriedFiles carried{.table = table_,
                       .keeps_files_apart = is_sorted,
                       .first_unsettled_row_id = committed.next_row_id,
                       .first_unsettled_sequence_number = committed.last_sequence_number + 1};
  std::vector<ScanTask> moved;
  for (ScanTask task : tasks_) {
    const bool is_patched = patched_.contains(task.number);
    if (removed_.contains(task.number)) task.except = removed_.at(task.number);
    if (!is_patched && !task.except) continue;
    const ContentFile& file = change.removed.emplace_back(task.data.file);
    if (task.except && task.except->size() >= file.record_count) continue;
    // A small file of a sorted table is merged with the others, and with the new rows.
    const bool is_carried =
        is_patched || (IsLaidOut(task) && (!is_sorted || file.record_count >= kLeastRowsInGroup ||
                                           file.size >= kLargeGroupSize));
    (is_carried ? carried.tasks : moved).push_back(std::move(task));
  }
  if (!moved.empty()) {
    const bound::Rel survivors = rows_.Again(ScanOf(std::move(moved)));
    new_rows_.insert(new_rows_.begin(), NewRows(bound::Refs(rows_.columns), survivors, true, true));
  }
  if (!patches_.empty()) carried.patches = TakePatches();
  Engine& engine = statement_.session.engine;
  const auto fewer = engine.FitThreadsToWrite();
  std::ranges::move(WriteCarried(engine, WithLineage(metadata()), carried, AllNewRows(), files,
                                 {engine.workers(), engine.writer_memory()}),
                    std::back_inserter(change.added));
}

}  // namespace bergy::exec
