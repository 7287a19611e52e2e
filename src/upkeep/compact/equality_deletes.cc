#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/error.h"
#include "iceberg/commit/commit.h"
#include "iceberg/scan/snapshot_files.h"
#include "upkeep/compact/dead_rows.h"
#include "upkeep/compact/delete_files.h"

namespace bergy {
namespace {

// Files are scanned this many rows at a time, with a bit in memory for each row.
constexpr int64_t kRowsAtOnce = int64_t{1} << 28;

// Adds the rows of `tasks` that only equality deletes remove. Their numbers count `rows` in all.
void FindDeadRows(Engine& engine, const Table& table, const std::vector<ScanTask>& tasks,
                  int64_t rows, const std::function<void(int64_t)>& report,
                  std::vector<DeadRows>& dead) {
  const TableMetadata& metadata = *table.metadata;
  const bound::TableRows scan =
      bound::ScanOf({table, IdOf(metadata.Head()), metadata.current_schema_id, tasks});
  const bound::Query query =
      bound::Select(scan.rows, {bound::CallOf("+", bound::Refs({scan.Metadata(kTaskColumn),
                                                                scan.Metadata(kPositionColumn)}))});
  std::vector<bool> survives(rows);
  engine.Export(query, {{kPositionId, "row", {Type::Kind::kLong}, true}}, [&](const auto& batch) {
    const auto numbers = std::static_pointer_cast<arrow::Int64Array>(batch->column(0));
    for (int64_t i = 0; i < numbers->length(); ++i) survives.at(numbers->Value(i)) = true;
    report(numbers->Value(0));
  });

  engine.ReadDeletedPositions(table, tasks, [&](const ScanTask& task, const PositionSet& marked) {
    const auto positions = std::make_shared<PositionSet>();
    for (int64_t row = 0; row < task.data.file.record_count; ++row) {
      if (!survives[task.number + row] && !marked.Contains(row)) positions->Add(row);
    }
    if (positions->size() > 0) dead.push_back({task, positions});
  });
}

std::vector<DeadRows> FindAllDeadRows(const Host& host, Engine& engine, const Table& table) {
  std::vector<ScanTask> tasks = PlanScan(table, table.metadata->Head(), {}, host.workers).tasks;
  std::erase_if(tasks,
                [](const ScanTask& task) { return !task.has(FileContent::kEqualityDeletes); });
  int64_t total = 0;
  for (const ScanTask& task : tasks) total += task.data.file.record_count;

  std::vector<DeadRows> dead;
  int64_t done = 0;
  const auto report = [&](int64_t row) { host.Report("Finding deleted rows", done + row, total); };
  for (auto next = tasks.begin(); next != tasks.end();) {
    std::vector<ScanTask> some;
    int64_t rows = 0;
    for (; next != tasks.end() && rows < kRowsAtOnce; ++next) {
      next->number = rows;
      rows += next->data.file.record_count;
      some.push_back(std::move(*next));
    }
    FindDeadRows(engine, table, some, rows, report, dead);
    done += rows;
  }
  return dead;
}

}  // namespace

DeleteFileCounts ConvertEqualityDeletes(const Host& host, Engine& engine, const Table& table) {
  DeleteFileCounts counts;
  RetryConflicts(host, table, [&](const Table& current) {
    // A running compaction, Spark's too, looks for new deletes only in snapshots whose operation is
    // `delete` or `overwrite`. So this is not a rewrite, though it changes no row.
    Change change{.intent = Intent::kRowDelete, .summary = {{kKeepsRows, "true"}}};
    const Snapshot* head = current.metadata->Head();
    change.read = {IdOf(head), AnyOf({}), Isolation::kSnapshot};
    counts = {};
    for (ManifestEntry& entry : ReadLiveDeletes(current, head)) {
      if (entry.file.content != FileContent::kEqualityDeletes) continue;
      ++counts.removed_files;
      counts.removed_bytes += entry.file.size;
      change.removed.push_back(std::move(entry.file));
    }
    if (change.removed.empty()) return;
    PendingFiles files(current.io);
    MarkDeleted(engine, current, FindAllDeadRows(host, engine, current), change, files);
    counts.added_files = std::ssize(change.added);
    for (const ContentFile& file : change.added)
      counts.added_bytes += file.content_size.value_or(file.size);
    CommitTo(current, {nullptr, std::move(change), &files}, host.check_cancelled);
  });
  return counts;
}

}  // namespace bergy
