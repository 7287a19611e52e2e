#pragma once

#include <map>
#include <string>
#include <string_view>

#include "iceberg/spec/ids.h"

namespace bergy {

// Catalogs' properties, with PyIceberg's or Spark's names, by the catalog's name.
using CatalogConfiguration = std::map<std::string, Properties>;

// Whether it is catalog.NAME.KEY, or Spark's spark.sql.catalog.NAME or spark.sql.catalog.NAME.KEY.
bool IsCatalogOption(std::string_view key);

// The catalogs that `options` alone describe.
CatalogConfiguration CatalogOptions(const Properties& options);

// Each property comes from the first of these that has it: those of `options` that are for
// catalogs, the PYICEBERG_CATALOG__ variables, .bergy.yaml and .pyiceberg.yaml. A catalog with no
// storage property of its own gets those of `options`, such as s3.endpoint.
CatalogConfiguration ReadCatalogConfiguration(const Properties& options = {});

}  // namespace bergy
