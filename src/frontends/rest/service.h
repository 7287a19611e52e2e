#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "frontends/rest/confinement.h"
#include "frontends/rest/exchange.h"
#include "iceberg/catalog/catalog.h"

namespace bergy::server {

// One catalog of an embedded warehouse, as the server offers it.
struct Service {
  // Throws unless `folder` is a local one. It need not exist.
  Service(const std::string& folder, const std::string& catalog_name, bool is_read_only);

  const std::string warehouse;
  const Confinement confinement;
  const std::shared_ptr<Catalog> catalog;  // its storage is confined
  const bool read_only;
  std::mutex committing;  // so that clients wait their turn, and race only with other processes
};

// Does what a request of Iceberg's REST catalog API asks, or throws what ReplyTo takes. Many
// threads may call it at once.
Reply Answer(Service& service, const Request& request);

}  // namespace bergy::server
