#include "iceberg/catalog/copies.h"

#include <algorithm>

#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"

namespace bergy {

std::optional<MovedFolder> FindMove(const TableState& table) {
  const std::string& recorded = table.metadata->location;
  const std::string expected = MetadataFolder(*table.metadata);
  const std::string actual = ParentOf(table.metadata_location);
  // Metadata that the table keeps elsewhere on purpose says nothing of where the table is.
  if (IsSameFolder(expected, actual)) return std::nullopt;
  for (const std::string& path :
       {PathWithin(expected, recorded).value_or("metadata"), std::string("metadata")}) {
    if (path.empty()) return MovedFolder{{recorded}, actual};
    if (!actual.ends_with('/' + path)) continue;
    const std::string folder = actual.substr(0, actual.size() - path.size() - 1);
    if (!IsSameFolder(folder, recorded)) return MovedFolder{{recorded}, folder};
  }
  return std::nullopt;
}

std::optional<MovedFolder> FindCopy(const TableState& table) {
  std::optional<MovedFolder> folder = FindMove(table);
  if (!folder || table.metadata->snapshots.empty()) return folder;
  const Snapshot& last = table.metadata->snapshots.back();
  const std::string name =
      FileName(last.manifests.empty() ? last.manifest_list : last.manifests[0]);
  const std::vector<std::string> here = table.io->List(ParentOf(table.metadata_location));
  return std::ranges::count(here, name) > 0 ? folder : std::nullopt;
}

void MoveFolders(const MovedFolder& folder, std::string& location, Properties& properties) {
  location = folder.Move(location);
  for (auto& [key, value] : properties) {
    if (!IsFolderProperty(key) || value.empty()) continue;
    const std::string absolute = AbsoluteLocation(value);
    if (std::string moved = folder.Move(absolute); moved != absolute) value = std::move(moved);
  }
  std::erase_if(properties, [&](const auto& entry) {
    return folder.is_copy && IsFolderProperty(entry.first) && !folder.Holds(entry.second);
  });
}

bool IsFolderProperty(std::string_view key) {
  return key.starts_with("write.") && key.ends_with(".path");
}

}  // namespace bergy
