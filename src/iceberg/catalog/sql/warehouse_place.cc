#include "iceberg/catalog/sql/warehouse_place.h"

#include <sys/stat.h>

#include <algorithm>

#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/view_files.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

using Row = Database::Row;

constexpr const char* kCreatePlaces =
    "CREATE TABLE IF NOT EXISTS bergy_places (path TEXT NOT NULL, file_id TEXT NOT NULL)";

// A row for each origin, in order.
constexpr const char* kCreateInherited =
    "CREATE TABLE IF NOT EXISTS bergy_inherited (metadata_location TEXT NOT NULL,"
    " origin TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (metadata_location, origin))";

// Renaming a file keeps this, and copying it does not.
std::string FileId(const std::string& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 ? std::to_string(status.st_ino) : "";
}

// Whether the file has another name too, by either kind of link.
bool IsLinked(const std::string& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 && (S_ISLNK(status.st_mode) || status.st_nlink > 1);
}

void AddOnce(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

class Survey {
 public:
  Survey(Database& database, const std::string& file, const std::shared_ptr<FileIO>& io)
      : database_(database),
        file_(file),
        io_(io),
        folder_(ParentOf(file)),
        location_(AbsoluteLocation(folder_)) {}

  WarehousePlace Run() {
    place_.names = {RealLocation(folder_)};
    AddOnce(place_.names, folder_);
    const std::vector<Row> places = Select("bergy_places", "path, file_id");
    for (const Row& row : places) Note(row[0]);
    const bool is_same_file = !places.empty() && places[0][1] == FileId(file_);
    place_.is_recorded = is_same_file && origins_.empty() && place_.names.size() == places.size();
    if (!places.empty()) ReadInherited();
    if (!places.empty() && origins_.empty()) return std::move(place_);

    const std::vector<Row> entries = Select("iceberg_tables", "metadata_location, catalog_name");
    for (const Row& row : entries) LookForTwin(NormalForm(row[0]), FolderName(row[1]));
    if (origins_.empty()) return std::move(place_);
    place_.move = {origins_, location_, !is_same_file || IsLinked(file_)};
    Inherit(entries);
    return std::move(place_);
  }

 private:
  std::vector<Row> Select(const char* table, const char* columns) {
    if (database_.ColumnNames(table).empty()) return {};
    return database_.Run(fmt::format("SELECT {} FROM {} ORDER BY rowid", columns, table), {});
  }

  void Note(const std::string& path) {
    AddOnce(IsSameFolder(path, folder_) ? place_.names : origins_, path);
  }

  void ReadInherited() {
    for (const Row& row : Select("bergy_inherited", "metadata_location, origin, state")) {
      Inherited& entry = place_.inherited[row[0]];
      entry.folder.origins.push_back(row[1]);
      entry.folder.target = location_;
      entry.folder.is_copy = row[2] != "moved";
      entry.is_outside = row[2] == "outside";
    }
  }

  // A twin is the file in this folder whose path is the end of `path`.
  void LookForTwin(const std::string& path, const std::string& catalog) {
    const auto holds = [&](const std::string& folder) {
      return PathWithin(path, JoinPath(folder, catalog)).has_value();
    };
    if (!path.starts_with('/') || std::ranges::any_of(place_.names, holds) ||
        std::ranges::any_of(origins_, holds)) {
      return;
    }
    for (size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
      const std::string origin = path.substr(0, std::max<size_t>(slash, 1));
      std::string twin = JoinPath(folder_, path.substr(slash + 1));
      if (!IsLocalFile(twin)) twin = EarlierVersionIn(ParentOf(twin), path);
      if (twin.empty()) continue;
      // A person may also keep the backup of an outside table here.
      const bool was_warehouse = IsLocalFile(JoinPath(origin, FileName(file_))) ||
                                 !IsLocalFile(path) ||
                                 (holds(origin) && RealLocation(twin) != RealLocation(path));
      if (IsSameFolder(origin, folder_) || (was_warehouse && !IsAtHome(twin, origin))) Note(origin);
    }
  }

  // A program that takes a copy for its original commits among the original's files, so the copy
  // has only earlier versions. Gives one in `folder` of the table whose file is `path`, or nothing.
  std::string EarlierVersionIn(const std::string& folder, const std::string& path) const {
    if (folder == folder_ || !FolderExists(*io_, folder)) return "";
    const std::optional<std::string> uuid = UuidOf(path);
    if (!uuid) return "";
    for (const std::string& name : io_->List(folder)) {
      if (IsMetadataFile(name) && UuidOf(JoinPath(folder, name)) == uuid)
        return JoinPath(folder, name);
    }
    return "";
  }

  std::optional<std::string> UuidOf(const std::string& file) const {
    try {
      return ReadMetadataFile(io_, file).metadata->uuid;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  // rewrite_table_path gives two tables' files one name, and each records its own place.
  bool IsAtHome(const std::string& twin, const std::string& origin) const {
    try {
      const std::string location = ReadMetadataFile(io_, twin).metadata->location;
      return !PathWithin(location, origin) && PathWithin(location, folder_);
    } catch (const Error&) {
      return false;
    }
  }

  void Inherit(const std::vector<Row>& entries) {
    std::map<std::string, Inherited> before = std::exchange(place_.inherited, {});
    for (const Row& row : entries) {
      Inherited& entry =
          before.try_emplace(row[0], MovedFolder{{}, location_, false}).first->second;
      std::vector<std::string>& origins = entry.folder.origins;
      // It is back where it came from.
      if (!origins.empty() && IsSameFolder(origins[0], folder_)) continue;
      for (const std::string& origin : origins_) AddOnce(origins, origin);
      entry.folder.is_copy = entry.folder.is_copy || place_.move->is_copy;
      place_.inherited[row[0]] = entry;
    }
  }

  Database& database_;
  const std::string& file_;
  const std::shared_ptr<FileIO>& io_;
  const std::string folder_;
  const std::string location_;
  std::vector<std::string> origins_;
  WarehousePlace place_;
};

}  // namespace

WarehousePlace SurveyWarehouse(Database& database, const std::string& file,
                               const std::shared_ptr<FileIO>& io) {
  return Survey(database, file, io).Run();
}

void RecordWarehouse(Database& database, const std::string& file, const WarehousePlace& place) {
  if (place.move && IsLinked(file)) {
    throw Invalid("this copy of the warehouse {} is read-only: {} is a link, and not a copy",
                  place.move->origins[0], file)
        .WithHint("put a real copy of that one file in its place");
  }
  for (const char* sql : {kCreatePlaces, kCreateInherited, "DELETE FROM bergy_places",
                          "DELETE FROM bergy_inherited"}) {
    database.Run(sql, {});
  }
  for (const std::string& name : place.names) {
    database.Run("INSERT INTO bergy_places VALUES (?1, ?2)", {name, FileId(file)});
  }
  for (const auto& [location, entry] : place.inherited) {
    const char* state = entry.is_outside ? "outside" : entry.folder.is_copy ? "copied" : "moved";
    for (const std::string& origin : entry.folder.origins) {
      database.Run("INSERT INTO bergy_inherited VALUES (?1, ?2, ?3)", {location, origin, state});
    }
  }
}

void RecordOwn(Database& database, const std::string& metadata_location) {
  database.Run("DELETE FROM bergy_inherited WHERE metadata_location = ?1", {metadata_location});
}

void RecordOutside(Database& database, const std::string& metadata_location) {
  database.Run("UPDATE bergy_inherited SET state = 'outside' WHERE metadata_location = ?1",
               {metadata_location});
}

void ForgetAdopted(Database& database) {
  database.Run(
      "DELETE FROM bergy_inherited"
      " WHERE metadata_location NOT IN (SELECT metadata_location FROM iceberg_tables)",
      {});
}

}  // namespace bergy
