#pragma once

#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/neighbours.h"

// Metadata files in a table's folder that are not in its history. They show commits that its
// catalog does not know: it was restored from a backup, or another catalog has the table too.
namespace bergy {

struct OtherVersion {
  enum class Kind : uint8_t {
    kNext,     // one commit ahead of the catalog: lost, under way, or its writer died
    kLost,     // it follows a version that the catalog never had, so that one was committed
    kSibling,  // one commit that the table went on without: lost, or it failed
    kForeign,  // of another table, which may have been dropped
  };

  Kind kind = Kind::kSibling;
  TableState state;
  std::vector<std::string>
      files;  // its metadata file, and those before it that are not the table's
};

// The newest of each line of versions. It leaves out those of tables that `neighbours` knows, and
// of failed tries at commits that were then made. It finds none for a table without safety checks.
std::vector<OtherVersion> FindOtherVersions(const Table& table, Neighbours& neighbours);

// The same, but it throws kInvalid if there is a kNext or a kLost one.
std::vector<OtherVersion> RequireCurrent(const Table& table, Neighbours& neighbours);

// The table's own earlier versions that have dropped out of its full metadata log, and so are what
// write.metadata.delete-after-commit.enabled would have deleted. It leaves out those of a Hadoop
// catalog, where a slow writer could commit again under a number that has become free.
std::vector<StoredFile> UnloggedVersions(const Table& table);

// Says what the version may be, and what to do about it.
Error Explain(const Table& table, const OtherVersion& version);

}  // namespace bergy
