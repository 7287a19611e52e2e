#pragma once

#include <optional>
#include <string>

#include "iceberg/catalog/registry.h"

namespace bergy {

// The catalogs that `options` alone describe.
CatalogConfiguration CatalogOptions(const Properties& options);

// The configured catalogs that go with an embedded warehouse. If the user chose the warehouse, by
// `named` or by $BERGY_WAREHOUSE, then `local` and its other catalogs take the place of those that
// files and variables give the same names. Throws kInvalid if `named` and `options` both claim one.
CatalogConfiguration CatalogsBeside(const std::optional<std::string>& named,
                                    const Properties& options);

// What another process should name as its warehouse, to have the same catalogs. Nothing if `local`
// is a configured catalog, whose place a named warehouse would take.
std::optional<std::string> WarehouseToName(CatalogRegistry& catalogs);

}  // namespace bergy
