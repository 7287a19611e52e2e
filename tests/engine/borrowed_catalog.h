#pragma once

#include <algorithm>

#include "../unit/outside.h"
#include "base/random.h"
#include "exec/session/session.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/catalog/view_catalog.h"
#include "iceberg/io/location.h"
#include "iceberg/io/storage.h"
#include "support.h"

namespace bergy {

// The outside catalog, if there is one, for the length of a test. It must be empty, so that all
// that is dropped afterwards is the test's own.
class BorrowedCatalog {
 public:
  BorrowedCatalog() : properties_(OutsideCatalog().value_or(Properties{})) {
    if (properties_.empty()) return;
    // A server chooses locations itself, and makes no namespace unasked.
    const bool is_server = properties_["uri"].starts_with("http");
    if (!is_server) properties_["warehouse"] = JoinPath(properties_["warehouse"], RandomUuid());
    catalog_ = OpenCatalog(kDefaultCatalog, properties_);
    if (!catalog_->ListNamespaces({}).empty()) throw Invalid("the outside catalog is not empty");
    if (is_server) catalog_->CreateNamespace({"default"}, {});
    tables_ = ParentOf(catalog_->NamespaceLocation({"default"}));
    io_ = catalog_->LoadTable({{"default"}, "t"}).io;
  }

  void GiveBack() {
    if (catalog_) Empty({});
  }

  // For a session in which it is catalog local.
  SessionOptions Options(const std::string& warehouse) const {
    SessionOptions options{warehouse};
    for (const auto& [key, value] : properties_) {
      if (IsStorageProperty(key)) options.configuration[key] = value;
    }
    if (catalog_) options.catalogs = {OpenCatalog("local", properties_)};
    return options;
  }

  const std::optional<std::string>& tables() const { return tables_; }

  Lines Files() const {
    Lines files;
    if (tables_)
      io_->Walk(*tables_, [&](const StoredFile& file) { files.push_back(file.location); });
    std::ranges::sort(files);
    return files;
  }

 private:
  void Empty(const Namespace& parent) {
    for (const Namespace& space : catalog_->ListNamespaces(parent)) {
      Empty(space);
      for (const std::string& name : catalog_->ListTables(space)) {
        const TableName table{space, name};
        // A Hadoop catalog would refuse to drop it.
        if (catalog_->LoadTable(table).metadata->properties.contains("gc.enabled"))
          catalog_->Commit({{table, {}, {update::RemoveProperties{{"gc.enabled"}}}}});
        catalog_->DropTable(table);
      }
      for (const std::string& name : ListViews(*catalog_, space))
        ViewsOf(*catalog_).DropView({space, name});
      if (catalog_->LoadNamespace(space)) catalog_->DropNamespace(space);
    }
  }

  Properties properties_;
  std::shared_ptr<Catalog> catalog_;
  std::optional<std::string> tables_;
  std::shared_ptr<FileIO> io_;
};

}  // namespace bergy
