#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/commit/other_versions.h"
#include "upkeep/host.h"

namespace bergy {

struct OrphanRequest {
  // What to do with a file that the table has under another scheme or authority.
  enum class Mismatch : uint8_t { kError, kIgnore, kDelete };

  std::optional<int64_t> older_than_ms;            // by default, three days ago
  std::string folder;                              // by default, the table's
  std::optional<std::vector<StoredFile>> listing;  // in place of listing the folder
  // Spellings that mean the same: each key, which may be a list with commas, stands for its value.
  Properties equal_schemes;
  Properties equal_authorities;
  Mismatch mismatch = Mismatch::kError;
  bool dry_run = false;
  bool only_writer_files = false;  // deletes nothing that an Iceberg writer did not make
  bool discard_other_versions = false;
  bool unlogged_versions = false;  // takes UnloggedVersions too, whatever their age
};

// Deletes the old files in a folder that no table needs, and returns them in order. If any of this
// table's metadata or another's cannot be read, or the catalog is behind the table's folder, it
// deletes nothing.
std::vector<std::string> RemoveOrphanFiles(const Host& host, const Table& table,
                                           const OrphanRequest& request, Neighbours& neighbours);

// Says why the files of commits that may have failed are kept.
void WarnOfSiblings(const Host& host, const Table& table,
                    const std::vector<OtherVersion>& versions);

}  // namespace bergy
