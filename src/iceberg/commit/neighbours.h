#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/backoff.h"
#include "iceberg/commit/file_walk.h"
#include "iceberg/io/real_paths.h"

// The other tables that may use a table's files. Whatever deletes files asks here first.
namespace bergy {

// False if the table's owner has turned off the search for other tables and other versions.
bool HasSafetyChecks(const TableMetadata& table);

// The way past a search that cannot be made.
inline constexpr const char* kSkipChecksHint =
    "if nothing else uses this table's files, set its property gc.safety-checks.enabled to false";

// Whether it may have files that it did not write. Every engine's import sets a name mapping.
bool MayHaveImports(const TableMetadata& table);

// By name only, the tables of a namespace and of those within it. The root holds none itself.
std::vector<Table> ListAllTables(const std::shared_ptr<Catalog>& catalog, const Namespace& space);

// The folders that a table writes to.
struct TableFolders {
  explicit TableFolders(const TableMetadata& table);

  std::string location;
  std::string metadata;
  std::string data;

  std::vector<std::string> All() const { return {location, metadata, data}; }
};

// Hashes of the last parts of locations. Two spellings of one file share one of them.
class FileNameHashes {
 public:
  void Add(const std::string& location, RealPaths& real);
  bool Meets(const FileNameHashes& other) const;

 private:
  std::unordered_set<size_t> hashes_;
};

// What a table's metadata file says of where its files may be.
struct Neighbour {
  Table named;  // not loaded
  std::string uuid;
  std::vector<std::string> folders;  // real paths
  bool has_imports = false;

  // Whether one of its folders holds `real_folder`, or lies within it.
  bool IsNear(const std::string& real_folder) const;
};

// Finds tables by their metadata files alone, so that manifests are read only of the few that may
// share files. One object can serve many tables of a catalog, and then searches less often.
class Neighbours {
 public:
  using Catalogs = std::vector<std::shared_ptr<Catalog>>;

  // `more` are searched as well as each table's own catalog.
  explicit Neighbours(Workers workers = {}, CancelCheck check_cancelled = nullptr,
                      Catalogs more = {});

  // Loads each other table that is `wanted`, and calls `use`, perhaps again if its snapshots expire
  // meanwhile. Throws if any table cannot be listed or loaded, or if `use` throws. It finds none
  // for a table without safety checks.
  void ForEach(const Table& table, const std::function<bool(const Neighbour&)>& wanted,
               const std::function<void(const Table&)>& use);

  // Visits every file of another table.
  void VisitFiles(const TableState& other, const FileWalk::Visit& visit);

  // For ForEach's `wanted`. False only if VisitFiles has been through the version that is still the
  // table's current one, and found no file with any of these names.
  bool MayUse(const Neighbour& other, const FileNameHashes& names);

  // Whether it has thrown since this was last asked.
  bool TakeFailure() { return std::exchange(has_failed_, false); }

  void CheckCancelled() const;

  // The ids of tables that were read whole, and had no file outside their own folders.
  std::set<std::string> self_contained;

 private:
  using Clock = std::chrono::steady_clock;

  void Search(const Table& table);
  bool Use(const Neighbour& neighbour, const std::function<void(const Table&)>& use) const;

  Workers workers_;
  CancelCheck check_cancelled_;
  Catalogs more_;
  std::vector<Neighbour> found_;
  std::optional<Error> unreadable_;
  std::map<std::string, FileNameHashes> visited_;  // by metadata location
  int64_t remembered_ = 0;                         // how many files those are
  // The tables' metadata locations, from the catalogs that can list them. It lasts for one pass.
  std::map<const Catalog*, std::map<TableName, std::string>> current_;
  Clock::time_point good_until_;
  bool has_failed_ = false;
};

}  // namespace bergy
