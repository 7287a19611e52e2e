#pragma once

#include <string>
#include <vector>

#include "iceberg/catalog/sql/database.h"

// The two tables in which Java's JdbcCatalog and PyIceberg's SqlCatalog keep catalogs.
namespace bergy {

struct SqlCatalogOptions {
  std::string warehouse;          // where tables go
  bool makes_layout = true;       // the database's two tables, when something is first stored
  bool makes_namespaces = true;   // for new tables and views
  bool adds_type_column = false;  // to an older database, for its first view
  std::string file;               // a SQLite database's, if the tables are in its folder
};

bool HasLayout(Database& database);

// Another process may be making them too.
void MakeLayout(Database& database);

// Older databases lack the column that tells tables from views.
bool HasTypeColumn(Database& database);
void AddTypeColumn(Database& database);

// A namespace is stored with dots between its levels, so a level with a dot would stand for two.
bool IsStorable(const std::vector<std::string>& space);
void RequireStorable(const std::vector<std::string>& space);

// Where the current metadata of each table and view is, in all the database's catalogs.
std::vector<std::string> ListMetadataLocations(Database& database);

// The catalogs that have anything in such a database.
std::vector<std::string> ListSqlCatalogs(Database& database);

// Whether the list has `name`, which takes no longer for a large database.
bool HasSqlCatalog(Database& database, const std::string& name);

}  // namespace bergy
