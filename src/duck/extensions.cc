#include "duck/extensions.h"

#include <atomic>
#include <duckdb/main/extension_helper.hpp>

namespace bergy {
namespace {

std::atomic<bool> wants_all = false;

void Load(duckdb::DuckDB& database, const std::string& name) {
  if (!database.ExtensionIsLoaded(name)) duckdb::ExtensionHelper::LoadExtension(database, name);
}

}  // namespace

void WantAllExtensions() { wants_all = true; }

void LoadExtensions(duckdb::DuckDB& database) {
  for (const char* name : {"core_functions", "parquet", "icu"}) Load(database, name);
  if (wants_all) Load(database, "json");
}

}  // namespace bergy
