#pragma once

#include <string>
#include <vector>

#include "iceberg/catalog/copies.h"
#include "iceberg/write/snapshot_mover.h"

// Makes the tables in a copied or moved folder name that folder; see iceberg/catalog/copies.h. Data
// files stay as they are. Manifests and position deletes are written again, under new names, so
// nothing is lost if the work stops. A table that needs files outside a copy gets gc.enabled=false,
// since the original needs them too.
namespace bergy {

// Call it before loading `table`, which may be null, in order to change it. It costs next to
// nothing unless the catalog was copied or moved. Returns what the user should be told.
std::vector<Notice> AdoptCopies(Catalog& catalog, const TableName* table,
                                const Workers& workers = {},
                                const ProgressReport& report = nullptr);

// Registers a table. If the file lies in a copy of its table's folder, then it is the copy that
// gets the name, through a new metadata file.
TableState RegisterCopy(Catalog& catalog, const TableName& name, const std::string& metadata_file,
                        const Workers& workers, const ProgressReport& report);

}  // namespace bergy
