#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace bergy {

inline constexpr const char* kDefaultCatalog = "local";

// The catalogs that a user can name: those that are configured, and those of the embedded
// warehouse.
class CatalogRegistry {
 public:
  // `configured` has PyIceberg's properties by catalog name. Nothing is opened until it is used.
  CatalogRegistry(const std::string& warehouse, std::map<std::string, Properties> configured,
                  std::shared_ptr<FileIO> io);

  std::vector<std::string> Names() const;

  // Puts a catalog that the host made in the place of any other of its name.
  void Add(const std::shared_ptr<Catalog>& catalog) { open_[catalog->name()] = catalog; }

  // Catalogs that are opened later call `check` while they wait for a server, and give up if it
  // throws.
  void SetCancelCheck(std::function<void()> check) { check_cancelled_ = std::move(check); }

  // Null if there is no such catalog.
  std::shared_ptr<Catalog> Find(const std::string& name);

  // A catalog of the embedded warehouse, which comes to exist when something is stored in it.
  std::shared_ptr<Catalog> Embedded(const std::string& name) const;

  bool has_configured() const { return !configured_.empty(); }
  const std::string& warehouse() const { return warehouse_; }
  const std::shared_ptr<FileIO>& io() const { return io_; }

 private:
  std::string DatabasePath() const;
  std::shared_ptr<Catalog> OpenConfigured(const std::string& name) const;

  std::string warehouse_;
  std::map<std::string, Properties> configured_;
  std::shared_ptr<FileIO> io_;
  std::function<void()> check_cancelled_;
  std::map<std::string, std::shared_ptr<Catalog>> open_;
};

// The catalogs in the user's .bergy.yaml and .pyiceberg.yaml. For a catalog that is in both, the
// first has the last word on each property.
std::map<std::string, Properties> ReadCatalogConfiguration();

}  // namespace bergy
