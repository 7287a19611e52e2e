#include "iceberg/catalog/sql/warehouse_folder.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/view_files.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {

// A row of iceberg_tables.
struct WarehouseFolder::Entry {
  std::string catalog;
  std::string space;
  std::string name;
  std::string location;
  bool is_view = false;

  std::string Spell() const {
    return fmt::format("{} {}.{}.{}", is_view ? "view" : "table", catalog, space, name);
  }
};

WarehouseFolder::WarehouseFolder(Database& database, std::string file, std::shared_ptr<FileIO> io)
    : database_(database), file_(std::move(file)), io_(std::move(io)) {}

WarehousePlace& WarehouseFolder::Survey() {
  if (!place_) place_ = SurveyWarehouse(database_, file_, io_);
  return *place_;
}

std::optional<Error> WarehouseFolder::Refusal(const std::string& location) {
  const auto found = Survey().inherited.find(location);
  if (found == Survey().inherited.end()) return std::nullopt;
  const std::string& origin = found->second.folder.origins[0];
  if (found->second.is_outside) {
    return Unsupported(
               "it lies outside this copy of the warehouse {}, so it is still the original's",
               origin)
        .WithHint(fmt::format(
            "copy its rows with CREATE TABLE ... AS; or, if the original is no longer in use, DROP "
            "TABLE without PURGE and CALL system.register_table with {}",
            location));
  }
  const auto failure = failures_.find(location);
  if (failure == failures_.end()) {
    return Unsupported("it is read-only as it was loaded: its files still name {}", origin)
        .WithHint("load it again, or run the statement again");
  }
  return Unsupported("it is read-only: its files name {}, and cannot be made to name {}: {}",
                     origin, ParentOf(file_), failure->second)
      .WithHint("mend that and try again, or copy its rows with CREATE TABLE ... AS");
}

std::shared_ptr<FileIO> WarehouseFolder::Storage(const std::string& location) {
  const std::optional<Error> refusal = Refusal(location);
  if (!refusal) return io_;
  // Another engine that commits through the copy's catalog file writes among the original's files.
  const auto move = [folder = Survey().inherited.at(location).folder](const std::string& recorded) {
    const std::string moved = folder.Move(recorded);
    return moved != recorded && !IsLocalFile(moved) && IsLocalFile(recorded) ? recorded : moved;
  };
  return ReadOnlyFileIO(io_, move, refusal->Within("cannot change the table"));
}

void WarehouseFolder::MoveNamespace(Properties& properties) {
  const std::optional<MovedFolder>& move = Survey().move;
  const auto location = properties.find("location");
  if (!move || location == properties.end()) return;
  location->second = move->Move(AbsoluteLocation(location->second));
  if (move->is_copy && !move->Holds(location->second)) properties.erase(location);
}

// A namespace exists by having some property, so one that loses its location gets another.
std::vector<Notice> WarehouseFolder::StoreNamespaces() {
  std::vector<Notice> notices;
  for (const Database::Row& row :
       database_.Run("SELECT catalog_name, namespace, property_value"
                     " FROM iceberg_namespace_properties WHERE property_key = 'location'",
                     {})) {
    Properties properties = {{"location", row[2]}};
    MoveNamespace(properties);
    if (properties.empty()) {
      properties = {{"exists", "true"}};
      notices.push_back({fmt::format("namespace {}.{} no longer has the location {}, which "
                                     "lies outside this copy",
                                     row[0], row[1], row[2]),
                         true});
    }
    database_.Run(
        "UPDATE OR REPLACE iceberg_namespace_properties SET property_key = ?3, property_value = ?4"
        " WHERE catalog_name = ?1 AND namespace = ?2 AND property_key = 'location'",
        {row[0], row[1], properties.begin()->first, properties.begin()->second});
  }
  return notices;
}

void WarehouseFolder::Claim() {
  if (Survey().is_recorded) return;
  std::vector<Notice> notices;
  database_.Transaction([&] {
    place_.reset();  // another process may have come first
    if (Survey().is_recorded) return;
    RecordWarehouse(database_, file_, Survey());
    if (Survey().move) notices = StoreNamespaces();
  });
  Survey().is_recorded = true;
  Survey().move.reset();
  notices_ = std::move(notices);
}

void WarehouseFolder::Own(const std::string& location) {
  RecordOwn(database_, location);
  place_.reset();
}

// Those that are inherited, and may yet be adopted.
std::vector<WarehouseFolder::Entry> WarehouseFolder::Entries() {
  std::vector<Entry> entries;
  const auto may_be_adopted = [&](const auto& entry) { return !entry.second.is_outside; };
  if (std::ranges::none_of(Survey().inherited, may_be_adopted)) return entries;
  for (const Database::Row& row : database_.Run(
           fmt::format("SELECT catalog_name, table_namespace, table_name, metadata_location, {}"
                       " FROM iceberg_tables",
                       HasTypeColumn(database_) ? "iceberg_type" : "NULL"),
           {})) {
    const auto found = Survey().inherited.find(row[3]);
    if (found != Survey().inherited.end() && may_be_adopted(*found)) {
      entries.push_back({row[0], row[1], row[2], row[3], row[4] == "VIEW"});
    }
  }
  return entries;
}

std::vector<Notice> WarehouseFolder::Adopt(const TableAdopter& adopter,
                                           const std::function<std::string()>& wanted) {
  Claim();
  if (Survey().inherited.empty()) return std::exchange(notices_, {});
  place_.reset();
  std::string origin;
  for (const Entry& entry : Entries()) {
    if (failures_.contains(entry.location) && entry.location != wanted()) continue;
    try {
      if (AdoptEntry(entry, adopter))
        origin = Survey().inherited.at(entry.location).folder.origins[0];
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      if (error.code() == ErrorCode::kStale) continue;
      if (failures_.insert_or_assign(entry.location, error.what()).second) {
        notices_.push_back({fmt::format("{} is read-only: {}", entry.Spell(), error.what()), true});
      }
    }
  }
  place_.reset();
  if (!origin.empty()) {
    database_.Transaction([&] { ForgetAdopted(database_); });
    notices_.insert(
        notices_.begin(),
        Notice{fmt::format("The warehouse {} was copied or moved from {}, and is now its own",
                           ParentOf(file_), origin)});
  }
  return std::exchange(notices_, {});
}

// Returns whether it is now the warehouse's own. Throws kStale if another process came first.
bool WarehouseFolder::AdoptEntry(const Entry& entry, const TableAdopter& adopter) {
  const auto require_row = [&](const std::string& sql, Database::Row row) {
    row.insert(row.begin(), {entry.catalog, entry.space, entry.name, entry.location});
    constexpr const char* kWhere =
        "WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3"
        " AND metadata_location = ?4";
    if (database_.Run(fmt::format(fmt::runtime(sql), kWhere), row).empty()) {
      throw Error(ErrorCode::kStale, "another commit changed {}", entry.Spell());
    }
  };
  require_row("SELECT 1 FROM iceberg_tables {}", {});
  PendingFiles files(io_);
  const std::string adopted =
      entry.is_view ? AdoptView(entry, files) : AdoptTable(entry, adopter, files);
  if (adopted.empty() && Survey().inherited.at(entry.location).folder.is_copy) {
    database_.Transaction([&] { RecordOutside(database_, entry.location); });
    notices_.push_back(
        {fmt::format("{} is read-only here, since it lies outside this copy", entry.Spell()),
         true});
    return false;
  }
  const auto swap = [&] {
    if (adopted.empty()) return RecordOwn(database_, entry.location);
    require_row(
        "UPDATE iceberg_tables SET metadata_location = ?5, previous_metadata_location = NULL {}"
        " RETURNING 1",
        {adopted});
  };
  CommitFiles(files, [&] { database_.Transaction(swap); });
  return true;
}

// These return the new metadata file, or nothing for one that does not lie in the folder.

std::string WarehouseFolder::AdoptTable(const Entry& entry, const TableAdopter& adopter,
                                        PendingFiles& files) {
  const TableState table = ReadMetadataFile(Storage(entry.location), entry.location);
  const std::optional<TableMetadata> next =
      adopter(table, Survey().inherited.at(entry.location).folder, files);
  if (!next) return "";
  if (!GetBoolean(next->properties, property::kGcEnabled) &&
      GetBoolean(table.metadata->properties, property::kGcEnabled)) {
    notices_.push_back(
        {fmt::format("{} now has gc.enabled=false, since some of its files lie outside this copy",
                     entry.Spell()),
         true});
  }
  return WriteMetadataAfter(entry.location, *next, files);
}

std::string WarehouseFolder::AdoptView(const Entry& entry, PendingFiles& files) {
  const MovedFolder& folder = Survey().inherited.at(entry.location).folder;
  const ViewMetadata view = ReadViewFile(*Storage(entry.location), entry.location).metadata;
  ViewMetadata next = view;
  MoveFolders(folder, next.location, next.properties);
  if (!folder.is_copy && next == view) return "";
  // A view is all in its one file, so a copy can have its own.
  if (folder.is_copy && !folder.Holds(JoinPath(next.location, "metadata"))) {
    next.location = JoinPath(folder.target, FolderName(entry.catalog));
    for (const std::string& level : Split(entry.space, '.'))
      next.location = JoinPath(next.location, FolderName(level));
    next.location = JoinPath(next.location, FolderName(entry.name));
    if (!folder.Holds(JoinPath(next.location, "metadata"))) return "";
  }
  return WriteViewFile(entry.location, std::move(next), files).metadata_location;
}

}  // namespace bergy
