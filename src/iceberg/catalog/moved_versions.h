#pragma once

#include <optional>
#include <string>
#include <utility>

#include "iceberg/catalog/copies.h"
#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"

// Versions of a table that came with a copied or moved folder, and still name the old place.
namespace bergy {

// Adoption starts a new metadata log, so this table property names the metadata file before it.
inline constexpr const char* kAdoptedFrom = "bergy.adopted-from";

// The version with storage that reads from the new place; ActualLocation tells where a file is now.
// Nothing if it lies where it was written.
inline std::optional<TableState> AsMoved(TableState version) {
  const MovedFolder move = FindMove(version).value_or(
      MovedFolder{{MetadataFolder(*version.metadata)}, ParentOf(version.metadata_location)});
  std::string from = NormalForm(move.origins[0]);
  std::string to = NormalForm(move.target);
  if (IsSameFolder(from, to)) return std::nullopt;
  // A whole warehouse may have moved, with files that lie beside the table's folder.
  const auto is_nested = [](const std::string& path) {
    return path.starts_with('/') && path.rfind('/') > 0;
  };
  while (is_nested(from) && is_nested(to) && FileName(from) == FileName(to)) {
    from = ParentOf(from);
    to = ParentOf(to);
  }
  version.io = RelocatedFileIO(std::move(version.io), from, to);
  return version;
}

}  // namespace bergy
