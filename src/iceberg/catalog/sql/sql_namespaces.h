#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/sql/warehouse_folder.h"

namespace bergy {

// A SQL catalog's database and namespaces, on which its tables and views are built.
class SqlNamespaces : public Catalog {
 public:
  SqlNamespaces(std::string name, std::unique_ptr<Database> db, SqlCatalogOptions options,
                std::shared_ptr<FileIO> io)
      : name_(std::move(name)),
        options_(std::move(options)),
        io_(std::move(io)),
        db_(std::move(db)),
        folder_(*db_, options_.file, io_) {}

  const std::string& name() const override { return name_; }
  const std::string& file() const { return options_.file; }

  std::vector<Namespace> ListNamespaces(const Namespace& parent) override;
  std::optional<Properties> LoadNamespace(const Namespace& space) override;
  void CreateNamespace(const Namespace& space, const Properties& properties) override;
  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override;
  void DropNamespace(const Namespace& space) override;
  std::string NamespaceLocation(const Namespace& space) override;

 protected:
  using Row = Database::Row;

  // A namespace as it is stored.
  static std::string Key(const Namespace& space);

  // All but Write need `mutex_` to be held.
  std::vector<Row> Run(const std::string& sql, const Row& parameters);
  void Write(const std::function<void()>& work);

  // False if nothing has been stored yet.
  bool IsLaidOut();

  bool HasFolder();

  // `space` and the namespaces within it that have properties or tables. LIKE would take the
  // underscores in a name for wildcards.
  std::vector<Namespace> StoredNamespaces(const Namespace& space);

  // Returns false if it has been marked as existing already.
  bool MarkNamespace(const Namespace& space);

  void RequireNamespace(const Namespace& space);

  const std::string name_;
  const SqlCatalogOptions options_;
  const std::shared_ptr<FileIO> io_;

  std::recursive_mutex mutex_;
  const std::unique_ptr<Database> db_;
  WarehouseFolder folder_;

 private:
  std::vector<Row> Query(const std::string& sql, const Row& parameters);
  void StoreProperties(const Namespace& space, const Properties& properties);

  bool has_layout_ = false;
};

}  // namespace bergy
