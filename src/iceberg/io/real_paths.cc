#include "iceberg/io/real_paths.h"

#include <filesystem>

#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"

namespace bergy {

std::string RealPaths::Of(const std::string& location) {
  std::string normal = NormalForm(location);
  if (!Scheme(normal).empty()) return normal;
  if (std::error_code absent; std::filesystem::is_symlink(normal, absent))
    return RealLocation(normal);
  const auto [folder, is_new] = folders_.try_emplace(ParentOf(normal));
  if (is_new) folder->second = RealLocation(folder->first);
  return JoinPath(folder->second, FileName(normal));
}

bool IsWithin(const std::string& location, const std::string& folder) {
  return PathWithin(location, folder) || PathWithin(RealLocation(location), RealLocation(folder));
}

}  // namespace bergy
