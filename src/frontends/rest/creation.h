#pragma once

#include <functional>
#include <string>

#include "iceberg/catalog/rest/rest_messages.h"

// The updates that make a client's new table.
namespace bergy::server {

// With ids given out afresh, as Java's catalogs do.
Updates CreationUpdates(const rest::CreateTable& request);

// `updates`, after those that they leave to the server: the UUID, the format version and the
// location, which `default_location` gives.
Updates WithDefaults(Updates updates, const std::function<std::string()>& default_location);

}  // namespace bergy::server
