#pragma once

#include <memory>
#include <string>

#include "iceberg/catalog/sql/database.h"
#include "iceberg/spec/ids.h"

namespace bergy {

// libpq's connection parameters for a catalog's properties: `uri`, in SQLAlchemy's, JDBC's or
// libpq's spelling, and the driver's settings as `jdbc.NAME`. No error shows a value from either.
Properties PostgresParameters(const Properties& properties);

// A lost connection is made again, unless it was lost in the course of COMMIT. Errors start with
// `label`. `check_cancelled` is as for Await; a wait that it ends gives up the connection.
std::unique_ptr<Database> OpenPostgres(std::string label, Properties parameters,
                                       std::function<void()> check_cancelled);

}  // namespace bergy
