#pragma once

#include <memory>
#include <string>

#include "iceberg/catalog/catalog.h"

namespace bergy {

// Java's HadoopCatalog: namespaces and tables are folders under `warehouse`, and a commit publishes
// a table's next metadata/vN.metadata.json. Since the folder is the table, dropping one deletes its
// files. Renaming, registering, a commit to several tables and namespaces' properties are
// kUnsupported, as is any commit where `io` cannot Publish.
std::shared_ptr<Catalog> OpenHadoopCatalog(std::string name, std::string warehouse,
                                           std::shared_ptr<FileIO> io);

bool IsHadoopCatalog(const Catalog& catalog);

}  // namespace bergy
