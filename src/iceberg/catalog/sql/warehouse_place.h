#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/sql/database.h"
#include "iceberg/io/moved_folder.h"

// Tells that a warehouse was copied or moved. A warehouse is a folder with a SQLite catalog file,
// and the file records where it was when it was last written. Without that record, a table whose
// metadata file is also in this folder, under the same path, shows where the warehouse came from.
namespace bergy {

// A table or a view that came with the folder, and has not been adopted.
struct Inherited {
  MovedFolder folder;
  bool is_outside = false;  // of a copy's folder, so it stays the original's
};

struct WarehousePlace {
  std::vector<std::string> names;              // the paths that lead to the folder
  bool is_recorded = false;                    // the catalog file has all of this
  std::optional<MovedFolder> move;             // since the record was made
  std::map<std::string, Inherited> inherited;  // by the location of the metadata file
};

// `file` is the path of `database`, which has Iceberg's tables. Nothing is written.
WarehousePlace SurveyWarehouse(Database& database, const std::string& file,
                               const std::shared_ptr<FileIO>& io);

// These belong in a transaction.
void RecordWarehouse(Database& database, const std::string& file, const WarehousePlace& place);
void RecordOwn(Database& database, const std::string& metadata_location);
void RecordOutside(Database& database, const std::string& metadata_location);
void ForgetAdopted(Database& database);

}  // namespace bergy
