#include "maintain/live_files.h"

#include <filesystem>
#include <unordered_set>

#include "io/location.h"
#include "scan/snapshot_files.h"

namespace bergy {
namespace {

std::string WithoutLinks(const std::string& path) {
  std::error_code failure;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, failure);
  return failure ? path : real.string();
}

}  // namespace

std::string RealPaths::Of(const std::string& location) {
  std::string normal = NormalForm(location);
  if (!Scheme(normal).empty()) return normal;
  if (std::error_code absent; std::filesystem::is_symlink(normal, absent))
    return WithoutLinks(normal);
  const auto [folder, is_new] = folders_.try_emplace(ParentOf(normal));
  if (is_new) folder->second = WithoutLinks(folder->first);
  return JoinPath(folder->second, FileName(normal));
}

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
