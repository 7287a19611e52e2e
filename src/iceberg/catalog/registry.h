#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/catalog/configuration.h"

namespace bergy {

class Database;
class Interruption;

inline constexpr const char* kDefaultCatalog = "local";
// Spark's name for its default catalog. Unless a catalog is called so, it stands for Bergy's.
inline constexpr const char* kSessionCatalog = "spark_catalog";

// A catalog of the kind that `properties` describe, by PyIceberg's or Spark's names. Its storage is
// opened with them too, unless a host gives its own. No error shows a uri.
std::shared_ptr<Catalog> OpenCatalog(const std::string& name, const Properties& properties,
                                     const std::shared_ptr<FileIO>& host_io = nullptr,
                                     const std::function<void()>& check_cancelled = nullptr);

// The folder that the user named, else $BERGY_WAREHOUSE, else ./warehouse.
std::string EmbeddedWarehouse(const std::optional<std::string>& named);

// The catalogs that a user can name: those that are configured, and those of the embedded
// warehouse. It is for one thread at a time.
class CatalogRegistry {
 public:
  // Nothing is opened until it is used. `host_io`, unless null, is every catalog's storage.
  // Otherwise the storage properties among `options` serve what is in no configured catalog.
  CatalogRegistry(const std::string& warehouse, CatalogConfiguration configured,
                  std::shared_ptr<FileIO> host_io = nullptr, const Properties& options = {});

  std::vector<std::string> Names() const;

  // Puts a catalog that the host made in the place of any other of its name.
  void Add(const std::shared_ptr<Catalog>& catalog) { open_[catalog->name()] = catalog; }

  // Gives a catalog one more property, for the next time that it is found. `key` IsCatalogOption.
  void Configure(const std::string& key, const std::string& value);

  // It ends the waits of the catalogs and storage that are opened here.
  Interruption& interruption() const { return *interruption_; }

  // Null if there is no such catalog.
  std::shared_ptr<Catalog> Find(const std::string& name);

  // A catalog of the embedded warehouse, which comes to exist when something is stored in it.
  std::shared_ptr<Catalog> Embedded(const std::string& name) const;

  // `given`, with the catalog's table-default.KEY and table-override.KEY.
  Properties NewTableProperties(const std::string& catalog, Properties given) const;

  bool has_configured() const { return !configured_.empty(); }
  const std::string& warehouse() const { return warehouse_; }

  // The storage for what is in no configured catalog.
  const std::shared_ptr<FileIO>& io() const { return io_; }

 private:
  std::string DatabasePath() const;

  std::string warehouse_;
  CatalogConfiguration configured_;
  std::shared_ptr<FileIO> host_io_;
  std::shared_ptr<Interruption> interruption_;
  std::function<void()> check_cancelled_;
  std::shared_ptr<FileIO> io_;
  std::shared_ptr<Database> embedded_;  // asked each time, since other processes add catalogs
  std::map<std::string, std::shared_ptr<Catalog>> open_;
};

// The configured catalogs that go with an embedded warehouse. If the user chose the warehouse, by
// `named` or by $BERGY_WAREHOUSE, then `local` and its other catalogs take the place of those that
// files and variables give the same names. Throws kInvalid if `named` and `options` both claim one.
CatalogConfiguration CatalogsBeside(const std::optional<std::string>& named,
                                    const Properties& options);

// What another process should name as its warehouse, to have the same catalogs. Nothing if `local`
// is a configured catalog, whose place a named warehouse would take.
std::optional<std::string> WarehouseToName(CatalogRegistry& catalogs);

}  // namespace bergy
