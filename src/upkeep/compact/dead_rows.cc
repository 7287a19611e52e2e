#include "upkeep/compact/dead_rows.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/delete_writer.h"

namespace bergy {
namespace {

std::vector<ContentFile> WriteDeleteFiles(const Engine& engine, const TableState& table,
                                          std::vector<DeletedRows> deletes, bool by_file,
                                          PendingFiles& files) {
  const TableMetadata& metadata = *table.metadata;
  std::map<std::pair<Partition, std::string>, std::map<std::string, PositionSet>> groups;
  for (DeletedRows& each : deletes) {
    groups[{each.partition, by_file ? each.data_file : ""}][each.data_file] =
        std::move(each.positions);
  }
  const std::vector listed(std::make_move_iterator(groups.begin()),
                           std::make_move_iterator(groups.end()));
  std::vector<ContentFile> written(listed.size());
  ParallelFor(
      ReadersOf(*table.io, metadata.location, engine.workers()), listed.size(), [&](size_t i) {
        engine.ThrowIfInterrupted();
        written[i] = WritePositionDeletes(metadata, files, listed[i].first.first, listed[i].second);
      });
  return written;
}

}  // namespace

void MarkDeleted(Engine& engine, const TableState& table, std::vector<DeadRows> rows,
                 Change& change, PendingFiles& files, const std::function<void()>& meanwhile) {
  const TableMetadata& metadata = *table.metadata;
  const bool as_vectors = metadata.format_version >= 3;
  const bool by_file = GetText(metadata.properties, property::kDeleteGranularity) == "file";

  // A vector must hold all earlier position deletes. A file of them takes over those that were for
  // its data file alone, so that they do not pile up.
  std::vector<ScanTask> tasks;
  for (DeadRows& each : rows) {
    ScanTask& task = tasks.emplace_back(std::move(each.task));
    task.number = std::ssize(tasks) - 1;
    std::erase_if(task.deletes, [&](const SharedEntry& entry) {
      return !as_vectors && !(by_file && ReferencedDataFile(entry->file));
    });
    change.referenced.push_back(task.data.file.path);
    for (const SharedEntry& entry : task.deletes) {
      if (ReferencedDataFile(entry->file)) change.removed.push_back(entry->file);
    }
  }
  std::vector<DeletedRows> deletes;
  engine.ReadDeletedPositions(table, tasks, [&](const ScanTask& task, PositionSet all) {
    all.AddAll(*rows[task.number].positions);
    deletes.push_back({task.data.file.path, task.data.file.partition, std::move(all)});
  });
  std::vector<ContentFile> written;
  Job writing(engine.workers(), [&] {
    written = as_vectors ? WriteDeletionVectors(metadata, files, deletes)
                         : WriteDeleteFiles(engine, table, std::move(deletes), by_file, files);
  });
  meanwhile();
  writing.Wait();
  std::ranges::move(written, std::back_inserter(change.added));
}

}  // namespace bergy
