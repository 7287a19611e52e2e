#pragma once

#include <functional>
#include <memory>
#include <string>

#include "iceberg/catalog/catalog.h"

namespace bergy {

// Connects to a server of Iceberg's REST protocol. `properties` have PyIceberg's names or Spark's,
// for the catalog and for storage, unless `host_io` is given. `check_cancelled`, which may be
// empty, is called on any thread during a wait, and ends it by throwing kCancelled.
//
// Besides Commit, any call that changes something throws kCommitUnknown if it may have done so.
std::shared_ptr<Catalog> OpenRestCatalog(std::string name, const Properties& properties,
                                         const std::shared_ptr<FileIO>& host_io,
                                         const std::function<void()>& check_cancelled);

}  // namespace bergy
