#pragma once

#include <memory>
#include <string>

#include "catalog/database.h"

namespace bergy {

// The file, and its folder, are made when a statement first runs.
std::unique_ptr<Database> OpenSqlite(std::string path);

}  // namespace bergy
