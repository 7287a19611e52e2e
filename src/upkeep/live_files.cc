#include "upkeep/live_files.h"

#include <unordered_set>

#include "iceberg/io/real_paths.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {

std::set<std::string> LiveAmong(const Host& host, const TableState& table,
                                const std::vector<std::string>& locations) {
  RealPaths real;
  std::unordered_set<std::string> wanted;
  for (const std::string& location : locations) wanted.insert(real.Of(location));
  std::vector<ManifestFile> manifests = ReadManifestList(table, table.metadata->Head());
  std::erase_if(manifests,
                [](const ManifestFile& each) { return each.content != ManifestContent::kData; });
  std::set<std::string> live;
  int64_t seen = 0;
  ReadManifests(table, manifests, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
    host.Report("Looking for duplicates", ++seen);
    if (entry.is_live() && wanted.contains(real.Of(entry.file.path))) live.insert(entry.file.path);
  });
  return live;
}

}  // namespace bergy
