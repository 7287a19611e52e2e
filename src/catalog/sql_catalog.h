#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace bergy {

// A catalog in a SQLite file that is laid out as Java's JdbcCatalog and PyIceberg's SqlCatalog
// expect. Many catalogs may share the file, which is made only when something is first stored.
// Tables go under `warehouse`, and creating one makes its namespace.
std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::string database_path,
                                        std::string warehouse, std::shared_ptr<FileIO> io);

// The catalogs that have anything in such a file.
std::vector<std::string> ListSqlCatalogs(const std::string& database_path);

}  // namespace bergy
