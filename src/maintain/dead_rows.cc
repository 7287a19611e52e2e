#include "maintain/dead_rows.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "format/properties.h"
#include "io/read_ahead.h"
#include "write/delete_writer.h"

namespace bergy {

void MarkDeleted(Engine& engine, const TableState& table, std::vector<DeadRows> rows,
                 Change& change, PendingFiles& files) {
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
  if (as_vectors) {
    std::ranges::move(WriteDeletionVectors(metadata, files, deletes),
                      std::back_inserter(change.added));
    return;
  }
  std::map<std::pair<Partition, std::string>, std::map<std::string, PositionSet>> groups;
  for (DeletedRows& each : deletes) {
    groups[{each.partition, by_file ? each.data_file : ""}][each.data_file] =
        std::move(each.positions);
  }
  const std::vector listed(std::make_move_iterator(groups.begin()),
                           std::make_move_iterator(groups.end()));
  const size_t first = change.added.size();
  change.added.resize(first + listed.size());
  ParallelFor(ReadersOf(*table.io, metadata.location, engine.workers()), listed.size(),
              [&](size_t i) {
                engine.ThrowIfInterrupted();
                change.added[first + i] =
                    WritePositionDeletes(metadata, files, listed[i].first.first, listed[i].second);
              });
}

}  // namespace bergy
