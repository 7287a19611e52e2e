#include "iceberg/catalog/copies.h"

#include <algorithm>

#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"

namespace bergy {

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
