#include "commit/purge.h"

#include <set>

#include "format/metadata_json.h"
#include "format/properties.h"
#include "io/pending_files.h"
#include "scan/snapshot_files.h"
#include "util/error.h"
#include "util/text.h"

namespace bergy {
namespace {

std::set<std::string> ReachableFiles(const TableState& table) {
  std::set<std::string> files = {table.metadata_location};
  for (const MetadataLogEntry& entry : table.metadata->metadata_log) files.insert(entry.file);
  for (std::string& path : StatisticsFiles(*table.metadata)) files.insert(std::move(path));
  for (const Snapshot& snapshot : table.metadata->snapshots) {
    if (!snapshot.manifest_list.empty()) files.insert(snapshot.manifest_list);
    for (const ManifestFile& manifest : ReadManifestList(table, &snapshot)) {
      if (!files.insert(manifest.path).second) continue;
      ReadManifest(table, manifest, std::vector<FieldId>{},
                   [&](ManifestEntry& entry) { files.insert(std::move(entry.file.path)); });
    }
  }
  return files;
}

}  // namespace

void PurgeTable(const Table& table) {
  RequireWritable(table);
  if (!GetBoolean(table.metadata->properties, property::kGcEnabled)) {
    throw Invalid("cannot purge {}: it has gc.enabled=false, so other tables may use its files",
                  table.FullName())
        .WithHint("DROP TABLE without PURGE leaves the files");
  }
  const std::set<std::string> files = ReachableFiles(table);
  table.catalog->DropTable(table.name);
  std::vector<std::string> left;
  for (const std::string& file : files) {
    if (!TryDelete(*table.io, file)) left.push_back(file);
  }
  if (!left.empty()) {
    throw Error(ErrorCode::kIo, "table {} was dropped, but {} could not be deleted, such as {}",
                table.FullName(), Count(std::ssize(left), "file"), left[0]);
  }
}

}  // namespace bergy
