#pragma once

#include <memory>
#include <string>

#include "iceberg/evolve/updates.h"
#include "iceberg/io/file_io.h"

namespace bergy::server {

// Keeps what clients name inside a local warehouse.
class Confinement {
 public:
  // The folder need not exist.
  explicit Confinement(const std::string& warehouse);

  // Throws a Refusal unless `location` is absolute, has no `..`, lies within the warehouse when
  // links are followed, and is none of the catalog's own files.
  void Require(const std::string& location) const;

  // The same, for the locations that these hold. Properties may be a table's, a view's or a
  // namespace's.
  void Require(const Properties& properties) const;
  void Require(const Update& update) const;
  void Require(const TableMetadata& table) const;

  // Local storage, less all that Require refuses. With `reads_any_metadata`, it still reads a
  // metadata file anywhere, and so must not serve what it finds.
  std::shared_ptr<FileIO> OpenStorage(bool reads_any_metadata = false) const;

 private:
  void Require(const Snapshot& snapshot) const;

  std::string root_;
};

}  // namespace bergy::server
