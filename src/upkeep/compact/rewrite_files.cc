#include "upkeep/compact/rewrite_files.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "duck/write/write_query.h"
#include "iceberg/scan/column_range.h"
#include "iceberg/write/file_names.h"
#include "upkeep/compact/rewrite_layout.h"

namespace bergy {
namespace {

constexpr int64_t kSmallGroupBytes = 8 << 20;
constexpr int64_t kSmallGroupMemory = 128 << 20;

// Errs on the large side.
double SortedBytes(const RewriteGroup& group, const Schema& schema) {
  double row_size = 32;
  ForEachField(schema.fields, [&](const FieldPath& /*path*/) { row_size += 16; });
  double bytes = row_size * static_cast<double>(group.rows());
  for (const ScanTask& task : group.inputs) bytes += 2 * static_cast<double>(task.data.file.size);
  return bytes;
}

bool IsInOnePartition(const RewriteGroup& group) {
  const Partition& first = group.inputs[0].data.file.partition;
  return first.spec_id == group.recipe.spec_id &&
         std::ranges::all_of(group.inputs,
                             [&](const ScanTask& it) { return it.data.file.partition == first; });
}

// The inputs in an order in which their rows are as the new files should have them, if there is
// one. In a sorted table each must be sorted, and their ranges must not overlap.
std::optional<std::vector<ScanTask>> InFinalOrder(const TableMetadata& table,
                                                  const RewriteGroup& group) {
  const RewriteRecipe& recipe = group.recipe;
  if (!recipe.z_order.empty() || !IsInOnePartition(group)) return std::nullopt;
  if (recipe.order.empty()) return group.inputs;
  const auto order = std::ranges::find(table.sort_orders, recipe.order, &SortOrder::fields);
  const SortField& key = recipe.order[0];
  const Field* column = FindField(table.schema(recipe.schema_id).fields, key.source_id);
  if (order == table.sort_orders.end() || column == nullptr ||
      key.transform.kind != Transform::Kind::kIdentity) {
    return std::nullopt;
  }
  std::vector<std::pair<ColumnRange, const ScanTask*>> ranges;
  for (const ScanTask& task : group.inputs) {
    const ColumnRange range = RangeOfMetrics(task.data.file.FindMetrics(column->id), column->type);
    const bool is_known =
        !range.nulls && !range.nans && !range.lower.is_null() && !range.upper.is_null();
    if (task.data.file.sort_order_id != order->id || !is_known) return std::nullopt;
    ranges.emplace_back(range, &task);
  }
  std::ranges::sort(ranges, {}, [](const auto& it) { return it.first.lower; });
  std::vector<ScanTask> tasks;
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (i > 0 && CompareAsSql(ranges[i - 1].first.upper, ranges[i].first.lower) >= 0)
      return std::nullopt;
    tasks.push_back(*ranges[i].second);
  }
  if (key.descending) std::ranges::reverse(tasks);
  return tasks;
}

// `on_rows` is told how many more have been written.
RewrittenGroup RewriteWith(Engine& engine, const Table& table, const RewriteGroup& group,
                           const WriteOptions& options,
                           const std::function<void(size_t)>& on_rows) {
  const RewriteRecipe& recipe = group.recipe;
  const TableMetadata layout = WithLineage(LayoutFor(*table.metadata, recipe));
  PendingFiles files(table.io);
  RowMapWriter map(group.rows(), files, FileNames(layout).Next(nullptr, ".rowmap"),
                   std::min<int64_t>(options.memory_bytes / 24, 16 << 20));
  const auto trace = [&](std::span<const int64_t> old_numbers) {
    // Version 1 has no deletes to carry over.
    if (recipe.format_version > 1) map.Add(old_numbers);
    on_rows(old_numbers.size());
  };

  RewrittenGroup result{group};
  if (auto tasks = InFinalOrder(*table.metadata, group)) {
    const CarriedFiles carried{.table = table, .tasks = *std::move(tasks), .trace = trace};
    result.outputs = WriteCarried(engine, layout, carried, std::nullopt, files, options);
  } else {
    MovedRows rows{bound::ScanOf({table, recipe.snapshot_id, recipe.schema_id, group.inputs}),
                   !recipe.order.empty()};
    if (!recipe.z_order.empty()) rows.keys = {{ZOrderKey(engine, recipe.z_order, rows.from)}};
    rows.one_partition = IsInOnePartition(group);
    rows.trace = trace;
    const bool sorts = rows.sorted || !rows.keys.empty() || !layout.spec().is_unpartitioned();
    const auto fewer = engine.FitThreadsToWrite(sorts ? SortedBytes(group, layout.schema()) : 0);
    result.outputs = WriteMovedRows(engine, layout, rows, files);
  }
  result.rows = map.Finish();
  files.Keep();
  return result;
}

}  // namespace

RewrittenGroup RewriteFiles(const Host& host, Engine& engine, const Table& table,
                            const RewriteGroup& group) {
  if (table.metadata->uuid != group.recipe.table_uuid || group.inputs.empty()) {
    throw Invalid("this is not a group of files of {}", table.FullName());
  }
  const auto fewer = engine.FitThreadsToWrite();
  const auto finish = [](Engine* used) { used->OnWait(nullptr); };
  const std::unique_ptr<Engine, decltype(finish)> guard(&engine);
  // Reading a row is half of the work on it, and writing it is the other.
  int64_t work = -engine.rows_scanned();
  const auto report = [&] {
    host.Report("Rewriting data files", (work + engine.rows_scanned()) / 2, group.rows());
  };
  engine.OnWait(report);
  return RewriteWith(engine, table, group, {engine.workers(), engine.writer_memory()},
                     [&](size_t rows) {
                       work += static_cast<int64_t>(rows);
                       report();
                     });
}

bool CanRewriteBesideOthers(const Table& table, const RewriteGroup& group) {
  int64_t bytes = 0;
  for (const ScanTask& task : group.inputs) bytes += task.data.file.size;
  return bytes <= kSmallGroupBytes && InFinalOrder(*table.metadata, group);
}

Workers RewritersOf(const Engine& engine, const Table& table) {
  // Each waits for its files about as long as it works on them.
  Workers workers = table.io->Closers(table.metadata->location);
  const bool is_distant = table.io->Fetchers(table.metadata->location).count > 1;
  workers.count = std::clamp<size_t>(
      engine.writer_memory() / kSmallGroupMemory, 1,
      is_distant ? workers.count : std::min(workers.count, (2 * engine.workers().count) - 1));
  return workers;
}

RewrittenGroup RewriteBesideOthers(Engine& engine, const Table& table, const RewriteGroup& group) {
  const int64_t memory = std::min(kSmallGroupMemory, engine.writer_memory());
  return RewriteWith(engine, table, group, {{}, memory}, [](size_t /*rows*/) {});
}

}  // namespace bergy
