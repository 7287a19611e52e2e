#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/catalog/sql/sql_layout.h"

namespace bergy {

class Database;

// A catalog in a database that is laid out as Java's JdbcCatalog and PyIceberg's SqlCatalog expect.
// Many catalogs may share the database.
std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::unique_ptr<Database> database,
                                        SqlCatalogOptions options, std::shared_ptr<FileIO> io);

// One in a SQLite file, which is made only when something is first stored.
std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, const std::string& database_path,
                                        std::string warehouse, std::shared_ptr<FileIO> io);

// The `file` of a SQL catalog's options. Empty for any other kind.
std::string SqliteFileOf(const Catalog& catalog);

// The current metadata files of all its tables, from one query. None for another kind of catalog.
std::map<TableName, std::string> MetadataLocationsOf(Catalog& catalog);

}  // namespace bergy
