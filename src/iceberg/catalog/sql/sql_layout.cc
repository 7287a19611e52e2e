#include "iceberg/catalog/sql/sql_layout.h"

#include <algorithm>

#include "base/error.h"

namespace bergy {
namespace {

constexpr const char* kCreateTables = R"(CREATE TABLE IF NOT EXISTS iceberg_tables (
  catalog_name VARCHAR(255) NOT NULL,
  table_namespace VARCHAR(255) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  metadata_location VARCHAR(1000),
  previous_metadata_location VARCHAR(1000),
  iceberg_type VARCHAR(5),
  PRIMARY KEY (catalog_name, table_namespace, table_name)))";

constexpr const char* kCreateNamespaces =
    R"(CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
  catalog_name VARCHAR(255) NOT NULL,
  namespace VARCHAR(255) NOT NULL,
  property_key VARCHAR(255),
  property_value VARCHAR(1000),
  PRIMARY KEY (catalog_name, namespace, property_key)))";

using Row = Database::Row;

}  // namespace

bool HasLayout(Database& database) {
  return !database.ColumnNames("iceberg_tables").empty() &&
         !database.ColumnNames("iceberg_namespace_properties").empty();
}

void MakeLayout(Database& database) {
  try {
    database.Transaction([&] {
      database.Run(kCreateTables, {});
      database.Run(kCreateNamespaces, {});
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kAlreadyExists) throw;
  }
}

bool HasTypeColumn(Database& database) {
  return std::ranges::count(database.ColumnNames("iceberg_tables"), Row{"iceberg_type"}) > 0;
}

void AddTypeColumn(Database& database) {
  try {
    database.Transaction(
        [&] { database.Run("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)", {}); });
  } catch (const Error&) {
    if (!HasTypeColumn(database)) throw;
  }
}

bool IsStorable(const std::vector<std::string>& space) {
  return std::ranges::none_of(space, [](const std::string& level) {
    return level.empty() || level.find_first_of(std::string_view(".\0", 2)) != std::string::npos;
  });
}

void RequireStorable(const std::vector<std::string>& space) {
  for (const std::string& level : space) {
    if (!IsStorable({level}))
      throw Invalid("'{}' cannot name a namespace: it is empty, or has a dot in it", level);
  }
}

std::vector<std::string> ListMetadataLocations(Database& database) {
  std::vector<std::string> locations;
  for (Row& row : database.Run("SELECT metadata_location FROM iceberg_tables", {}))
    locations.push_back(std::move(row[0]));
  return locations;
}

std::vector<std::string> ListSqlCatalogs(Database& database) {
  std::vector<std::string> names;
  if (!HasLayout(database)) return names;
  for (Row& row : database.Run("SELECT catalog_name FROM iceberg_tables"
                               " UNION SELECT catalog_name FROM iceberg_namespace_properties",
                               {})) {
    names.push_back(std::move(row[0]));
  }
  return names;
}

bool HasSqlCatalog(Database& database, const std::string& name) {
  return HasLayout(database) &&
         !database
              .Run(
                  "SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 UNION ALL"
                  " SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 LIMIT 1",
                  {name})
              .empty();
}

}  // namespace bergy
