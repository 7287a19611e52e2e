#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/pending_files.h"

// Tables in a folder that was copied or moved. Their metadata names the original's files, so a
// catalog gives them storage that reads from the new place and refuses every change. To adopt such
// a table is to commit a version that names the new place.
namespace bergy {

// Writes what that version needs, and returns it. Returns nothing, and writes nothing, for a table
// that does not lie in the folder.
using TableAdopter = std::function<std::optional<TableMetadata>(
    const TableState& table, const MovedFolder& folder, PendingFiles& files)>;

// What the user should be told of an adoption.
struct Notice {
  std::string text;
  bool is_warning = false;
};

// What a Catalog that can be copied with its tables is besides.
class AdoptingCatalog {
 public:
  virtual ~AdoptingCatalog() = default;

  // Adopts `table`, which may be null or missing, and all that was copied with the same catalog
  // file. Returns what the user should be told, which is nothing unless a table was looked at.
  virtual std::vector<Notice> Adopt(const TableName* table, const TableAdopter& adopter) = 0;
};

// As FindMove, but nothing if the metadata file came there alone, without the table's manifests.
std::optional<MovedFolder> FindCopy(const TableState& table);

// Moves a table's or a view's location, and its write.*.path properties. A copy loses those that
// lead out of its folder.
void MoveFolders(const MovedFolder& folder, std::string& location, Properties& properties);

// Whether it is a property that names a folder for new files.
bool IsFolderProperty(std::string_view key);

}  // namespace bergy
