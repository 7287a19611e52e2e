#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/copies.h"
#include "iceberg/catalog/sql/warehouse_place.h"

namespace bergy {

// Keeps a warehouse that was copied or moved away from the original, for all the catalogs in its
// SQLite file. Tables and views go by the locations of their metadata files. It is for one thread
// at a time, and for a database that has Iceberg's tables.
class WarehouseFolder {
 public:
  // `file` is the path of `database`. Nothing is read until it is needed.
  WarehouseFolder(Database& database, std::string file, std::shared_ptr<FileIO> io);

  // Looks at the folder, unless that has been done.
  WarehousePlace& Survey();

  // Why a table or a view cannot be changed, if it is inherited.
  std::optional<Error> Refusal(const std::string& location);

  // It is read-only for one that is inherited.
  std::shared_ptr<FileIO> Storage(const std::string& location);

  // Moves a namespace's location, or takes it away if it leads out of a copy.
  void MoveNamespace(Properties& properties);

  // Records the folder's place and what it has inherited. It comes before any other change.
  void Claim();

  // In a transaction: the user has registered this file, and so made it the warehouse's own.
  void Own(const std::string& location);

  // Each table and view is a commit of its own, so another process can finish what a crash leaves.
  // One that fails stays read-only, and is tried again when it is the one that is `wanted`.
  std::vector<Notice> Adopt(const TableAdopter& adopter,
                            const std::function<std::string()>& wanted);

 private:
  struct Entry;

  std::vector<Notice> StoreNamespaces();
  std::vector<Entry> Entries();
  bool AdoptEntry(const Entry& entry, const TableAdopter& adopter);
  std::string AdoptTable(const Entry& entry, const TableAdopter& adopter, PendingFiles& files);
  std::string AdoptView(const Entry& entry, PendingFiles& files);

  Database& database_;
  const std::string file_;
  const std::shared_ptr<FileIO> io_;
  std::optional<WarehousePlace> place_;
  std::map<std::string, std::string> failures_;  // why adopting these failed
  std::vector<Notice> notices_;
};

}  // namespace bergy
