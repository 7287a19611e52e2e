#pragma once

#include <string>

#include "base/text.h"
#include "iceberg/catalog/catalog.h"
#include "spark/plan/name.h"

namespace bergy {

// With its catalog and namespace, or as iceberg.`PATH`.
inline plan::Name NameOf(const Table& table) {
  if (!table.catalog) return {{"iceberg", table.name.name}};
  plan::Name name{table.name.space};
  name.parts.insert(name.parts.begin(), table.catalog->name());
  name.parts.push_back(table.name.name);
  return name;
}

// The name by which any session's SQL knows the table.
inline std::string SqlName(const Table& table) {
  return table.catalog ? NameOf(table).ToString() : "iceberg." + Quote(table.name.name, '`');
}

}  // namespace bergy
