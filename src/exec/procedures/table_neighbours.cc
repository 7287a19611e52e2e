#include "exec/procedures/table_neighbours.h"

#include "iceberg/catalog/sql/sql_catalog.h"

namespace bergy::exec {

Neighbours NeighboursOf(Statement& statement, const Table& table) {
  const CatalogRegistry& registry = statement.session.catalogs;
  const std::string& own = table.catalog->name();
  Neighbours::Catalogs more;
  if (SqliteFileOf(*table.catalog) == SqliteFileOf(*registry.Embedded(own))) {
    for (const std::string& name : registry.Names()) {
      if (name != own) more.push_back(registry.Embedded(name));
    }
  }
  Engine& engine = statement.session.engine;
  return Neighbours(engine.workers(), [&engine] { engine.ThrowIfInterrupted(); }, std::move(more));
}

}  // namespace bergy::exec
