#include "iceberg/scan/task_summary.h"

#include <algorithm>

namespace bergy {
namespace {

ColumnRange RangeOf(const ScanTask& task, const Field& column) {
  return RangeInFile(task.data.file, column.id, column.type);
}

}  // namespace

std::optional<int64_t> ExactRowCount(const std::vector<ScanTask>& tasks) {
  int64_t rows = 0;
  for (const ScanTask& task : tasks) {
    int64_t live = task.data.file.record_count;
    for (const SharedEntry& entry : task.deletes) {
      if (!entry->file.is_deletion_vector() || entry->file.record_count < 0 || live < 0)
        return std::nullopt;
      live -= entry->file.record_count;
    }
    // Early imports recorded -1.
    if (live < 0 || __builtin_add_overflow(rows, live, &rows)) return std::nullopt;
  }
  return rows;
}

ColumnRange EnclosingRange(const std::vector<ScanTask>& tasks, const Field& column) {
  ColumnRange all{.nulls = false, .nans = false, .values = false};
  for (const ScanTask& task : tasks) {
    ColumnRange range = RangeOf(task, column);
    all.nulls = all.nulls || range.nulls;
    all.nans = all.nans || range.nans;
    if (!range.values) continue;
    // An unknown bound is null, which is the least of all.
    if (!all.values || range.lower < all.lower) all.lower = std::move(range.lower);
    if (!all.values || range.upper.is_null() || (!all.upper.is_null() && range.upper > all.upper)) {
      all.upper = std::move(range.upper);
    }
    all.values = true;
  }
  return all;
}

std::optional<ColumnRange> ExactRange(const std::vector<ScanTask>& tasks, const Field& column) {
  const Type& type = column.type;
  const auto is_plain = [](const ScanTask& task) {
    return task.deletes.empty() && task.data.file.format == kParquet &&
           task.data.file.record_count > 0;
  };
  if (!(type.is_counted() || type.kind == Type::Kind::kDecimal) ||
      !std::ranges::all_of(tasks, is_plain)) {
    return std::nullopt;
  }
  ColumnRange range = EnclosingRange(tasks, column);
  if (range.values && (range.lower.is_null() || range.upper.is_null())) return std::nullopt;
  return range;
}

void OrderTasks(std::vector<ScanTask>& tasks, const Field& column, bool descending,
                bool nulls_first) {
  struct Place {
    bool leads = false;  // it has the first rows, or may have any
    Literal bound;
    ScanTask task;
  };
  std::vector<Place> places;
  places.reserve(tasks.size());
  for (ScanTask& task : tasks) {
    ColumnRange range = RangeOf(task, column);
    Literal& bound = descending ? range.upper : range.lower;
    const bool leads = (nulls_first && range.nulls) || (range.values && bound.is_null());
    places.push_back({leads, std::move(bound), std::move(task)});
  }
  std::ranges::stable_sort(places, [&](const Place& a, const Place& b) {
    if (a.leads != b.leads) return a.leads;
    return descending ? a.bound > b.bound : a.bound < b.bound;
  });
  std::ranges::transform(places, tasks.begin(), [](Place& place) { return std::move(place.task); });
}

}  // namespace bergy
