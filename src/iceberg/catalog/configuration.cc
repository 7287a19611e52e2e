#include "iceberg/catalog/configuration.h"

#include <dlfcn.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/storage.h"

namespace bergy {
namespace {

// A library that is loaded with deep binding sees the C library's own `environ`, which stays null
// if the program has a copy of it.
char* const* Variables() {
  void* const copy = dlsym(dlopen(nullptr, RTLD_LAZY), "environ");
  return copy != nullptr ? *static_cast<char***>(copy) : environ;
}

constexpr std::string_view kSparkPrefix = "spark.sql.catalog.";
constexpr std::string_view kOwnPrefix = "catalog.";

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
                    CatalogConfiguration& catalogs) {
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
        // After a colon comes the text at fault, which may be a secret.
        throw Invalid("line {}: {}", error.mark.line + 1, error.msg.substr(0, error.msg.find(':')));
      }
    });
    return;
  }
}

void ReadOption(const std::string& key, const std::string& value, CatalogConfiguration& catalogs) {
  const std::string rest =
      key.substr(key.starts_with(kSparkPrefix) ? kSparkPrefix.size() : kOwnPrefix.size());
  const size_t dot = rest.find('.');
  if (dot == 0 || rest.empty() || rest.ends_with('.'))
    throw Invalid("{} must name a catalog and one of its properties", ShownKey(key));
  Properties& properties = catalogs[rest.substr(0, dot)];
  if (dot != std::string::npos) {
    properties[rest.substr(dot + 1)] = value;
  } else if (value != "org.apache.iceberg.spark.SparkCatalog" &&
             value != "org.apache.iceberg.spark.SparkSessionCatalog") {
    throw Unsupported("{} must be org.apache.iceberg.spark.SparkCatalog", ShownKey(key))
        .WithHint(fmt::format("the kind of catalog is {}.type", ShownKey(key)));
  }
}

// PYICEBERG_CATALOG__MY_LAKE__S3__ACCESS_KEY_ID is s3.access-key-id of catalog my-lake.
void ReadVariable(std::string_view variable, CatalogConfiguration& catalogs) {
  constexpr std::string_view kPrefix = "pyiceberg-catalog--";
  const size_t equals = variable.find('=');
  std::string key = Lower(variable.substr(0, equals));
  std::ranges::replace(key, '_', '-');
  const size_t end = key.find("--", kPrefix.size());
  if (!key.starts_with(kPrefix) || end == std::string::npos || equals == std::string::npos) return;
  std::string name = key.substr(kPrefix.size(), end - kPrefix.size());
  key.erase(0, end + 2);
  for (size_t at = 0; (at = key.find("--", at)) != std::string::npos;) key.replace(at, 2, ".");
  // A variable's name has no letter case, and cannot tell - from _.
  for (const auto& [known, properties] : catalogs) {
    std::string spelled = Lower(known);
    std::ranges::replace(spelled, '_', '-');
    if (spelled == name && !catalogs.contains(name)) name = known;
  }
  catalogs[name][key] = variable.substr(equals + 1);
}

}  // namespace

bool IsCatalogOption(std::string_view key) {
  return key.starts_with(kSparkPrefix) ||
         (key.starts_with(kOwnPrefix) && key.find('.', kOwnPrefix.size()) != std::string::npos);
}

CatalogConfiguration CatalogOptions(const Properties& options) {
  CatalogConfiguration given;
  for (const auto& [key, value] : options) {
    if (IsCatalogOption(key)) ReadOption(key, value, given);
  }
  return given;
}

CatalogConfiguration ReadCatalogConfiguration(const Properties& options) {
  CatalogConfiguration catalogs;
  const char* home = std::getenv("HOME");
  ReadFirstFound(".bergy.yaml", {".", home}, catalogs);
  ReadFirstFound(".pyiceberg.yaml", {std::getenv("PYICEBERG_HOME"), home, "."}, catalogs);

  const CatalogConfiguration given = CatalogOptions(options);
  for (const auto& [name, properties] : given) catalogs.try_emplace(name);
  for (char* const* variable = Variables(); *variable != nullptr; ++variable)
    ReadVariable(*variable, catalogs);
  for (const auto& [name, properties] : given) {
    for (const auto& [key, value] : properties) catalogs[name][key] = value;
  }
  // All or none, so that one store's keys never go to another's endpoint.
  const auto is_storage = [](const auto& entry) { return IsStorageProperty(entry.first); };
  for (auto& [name, properties] : catalogs) {
    if (std::ranges::any_of(properties, is_storage)) continue;
    std::ranges::copy_if(options, std::inserter(properties, properties.end()), is_storage);
  }
  return catalogs;
}

}  // namespace bergy
