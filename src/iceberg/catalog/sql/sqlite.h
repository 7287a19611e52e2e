#pragma once

#include <memory>
#include <string>

#include "iceberg/catalog/sql/database.h"

namespace bergy {

// The file, and its folder, are made when a statement first runs. `check_cancelled`, which may be
// empty, ends a long wait for another process's lock by throwing kCancelled.
std::unique_ptr<Database> OpenSqlite(std::string path,
                                     std::function<void()> check_cancelled = nullptr);

}  // namespace bergy
