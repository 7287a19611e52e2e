#include "catalog/registry.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "catalog/sql_catalog.h"
#include "io/location.h"
#include "util/error.h"
#include "util/text.h"

namespace bergy {
namespace {

// Nested maps stand for dotted names.
void Flatten(const YAML::Node& node, const std::string& prefix, Properties& properties, int depth) {
  if (!node.IsMap() || depth > 16) throw Invalid("a catalog must be a map of properties");
  for (const auto& entry : node) {
    const std::string key = prefix + entry.first.as<std::string>();
    if (entry.second.IsMap()) {
      Flatten(entry.second, key + '.', properties, depth + 1);
    } else if (entry.second.IsScalar()) {
      properties.try_emplace(key, entry.second.Scalar());
    }
  }
}

void ReadFirstFound(const char* name, const std::vector<const char*>& folders,
                    std::map<std::string, Properties>& catalogs) {
  for (const char* folder : folders) {
    std::error_code ignored;
    if (folder == nullptr || !std::filesystem::exists(JoinPath(folder, name), ignored)) continue;
    const std::string path = JoinPath(folder, name);
    Within("cannot read " + path, [&] {
      try {
        const YAML::Node root = YAML::LoadFile(path);
        if (root.IsNull()) return;
        if (!root.IsMap()) throw Invalid("it must be a map, with the key catalog");
        const YAML::Node listed = root["catalog"];
        if (!listed || listed.IsNull()) return;
        if (!listed.IsMap()) throw Invalid("catalog must be a map of catalogs by name");
        for (const auto& entry : listed) {
          Flatten(entry.second, "", catalogs[entry.first.as<std::string>()], 0);
        }
      } catch (const YAML::Exception& error) {
        throw Invalid("line {}: {}", error.mark.line + 1, error.msg);
      }
    });
    return;
  }
}

}  // namespace

CatalogRegistry::CatalogRegistry(const std::string& warehouse,
                                 std::map<std::string, Properties> configured,
                                 std::shared_ptr<FileIO> io)
    : warehouse_(AbsoluteLocation(warehouse)),
      configured_(std::move(configured)),
      io_(std::move(io)) {
  if (Scheme(warehouse_) != "file") {
    throw Unsupported("the embedded warehouse must be a local folder, not {}", warehouse);
  }
}

std::vector<std::string> CatalogRegistry::Names() const {
  std::set<std::string> names = {kDefaultCatalog};
  for (const auto& [name, properties] : configured_) names.insert(name);
  for (const auto& [name, catalog] : open_) names.insert(name);
  for (std::string& name : ListSqlCatalogs(DatabasePath())) names.insert(std::move(name));
  return {names.begin(), names.end()};
}

std::shared_ptr<Catalog> CatalogRegistry::Find(const std::string& name) {
  if (const auto found = open_.find(name); found != open_.end()) return found->second;
  if (configured_.contains(name)) return open_[name] = OpenConfigured(name);
  if (name != kDefaultCatalog && std::ranges::count(Names(), name) == 0) return nullptr;
  return open_[name] = Embedded(name);
}

std::shared_ptr<Catalog> CatalogRegistry::Embedded(const std::string& name) const {
  return OpenSqlCatalog(name, DatabasePath(), JoinPath(warehouse_, FolderName(name)), io_);
}

std::string CatalogRegistry::DatabasePath() const {
  return JoinPath(NormalForm(warehouse_), "catalog.db");
}

std::shared_ptr<Catalog> CatalogRegistry::OpenConfigured(const std::string& name) const {
  const auto get = [&](const char* key) {
    const Properties& properties = configured_.at(name);
    const auto found = properties.find(key);
    return found == properties.end() ? "" : found->second;
  };
  const std::string uri = get("uri");
  const std::string type = Lower(get("type"));
  // SQLAlchemy's spelling, and JDBC's.
  for (const std::string_view prefix : {"sqlite:///", "jdbc:sqlite:"}) {
    if (!uri.starts_with(prefix) || !(type.empty() || type == "sql" || type == "jdbc")) continue;
    const std::string warehouse = get("warehouse");
    return OpenSqlCatalog(name, NormalForm(AbsoluteLocation(uri.substr(prefix.size()))),
                          warehouse.empty() ? "" : AbsoluteLocation(warehouse), io_);
  }
  // The URI may hold a password, so it is not shown.
  if (uri.empty() && type.empty()) throw Invalid("catalog {} needs catalog.{}.uri", name, name);
  throw Unsupported("catalog {} is not a SQL catalog on SQLite, the only kind that is supported",
                    name)
      .WithHint(fmt::format("catalog.{}.uri must start with sqlite:///", name));
}

std::map<std::string, Properties> ReadCatalogConfiguration() {
  std::map<std::string, Properties> catalogs;
  const char* home = std::getenv("HOME");
  ReadFirstFound(".bergy.yaml", {".", home}, catalogs);
  ReadFirstFound(".pyiceberg.yaml", {std::getenv("PYICEBERG_HOME"), home, "."}, catalogs);
  return catalogs;
}

}  // namespace bergy
