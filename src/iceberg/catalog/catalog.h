#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/evolve/updates.h"
#include "iceberg/io/file_io.h"

namespace bergy {

using Namespace = std::vector<std::string>;

struct TableName {
  Namespace space;
  std::string name;

  std::strong_ordering operator<=>(const TableName&) const = default;
};

// One version of a table, and the storage that its files are in.
struct TableState {
  std::string metadata_location;
  std::shared_ptr<const TableMetadata> metadata;
  std::shared_ptr<FileIO> io;
};

struct TableCommit {
  TableName table;
  std::vector<Requirement> requirements;
  Updates updates;  // to a blank, they create the table
};

// A table that is about to be created.
struct StagedTable {
  Updates updates;             // from a blank
  std::shared_ptr<FileIO> io;  // null if the catalog will not let it have files before it exists
  std::string refusal;         // what it said then
};

// Maps names to tables' current metadata. Implementations are thread-safe.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual const std::string& name() const = 0;

  // The namespaces directly inside `parent`, in order.
  virtual std::vector<Namespace> ListNamespaces(const Namespace& parent) = 0;

  // A namespace's properties, or nothing if it does not exist.
  virtual std::optional<Properties> LoadNamespace(const Namespace& space) = 0;

  // Throws kAlreadyExists.
  virtual void CreateNamespace(const Namespace& space, const Properties& properties) = 0;

  virtual void UpdateNamespace(const Namespace& space, const Properties& set,
                               const std::vector<std::string>& remove) = 0;

  // Refuses a namespace that holds anything.
  virtual void DropNamespace(const Namespace& space) = 0;

  virtual std::vector<std::string> ListTables(const Namespace& space) = 0;

  // For a table that does not exist, the metadata is blank and has no location.
  virtual TableState LoadTable(const TableName& table) = 0;

  // Where a namespace's tables go unless they are given a location. Empty if only the server knows.
  virtual std::string NamespaceLocation(const Namespace& space) = 0;

  // Has the catalog's say on a table that `definition` would make from a blank: it supplies a
  // missing location, and may change ids and properties. The table's first files must be written to
  // fit the result. Nothing exists until the result is committed. May throw kAlreadyExists.
  virtual StagedTable StageTable(const TableName& table, Updates definition);

  // Applies all the updates at one stroke if all the requirements hold, and returns the tables' new
  // states. Throws kCommitUnknown if they may have been applied; any other Error proves that they
  // were not, and kStale means that another commit came first.
  virtual std::vector<TableState> Commit(const std::vector<TableCommit>& commits) = 0;

  // Whether a commit may arrive twice, through a proxy. The second is then rejected, in any way,
  // though the first was applied.
  virtual bool may_repeat_commits() const { return false; }

  // Gives a name to a table that is stored already. Throws kAlreadyExists if the name is taken.
  virtual TableState RegisterTable(const TableName& table,
                                   const std::string& metadata_location) = 0;

  // Forgets the table, and leaves its files.
  virtual void DropTable(const TableName& table) = 0;

  // Drops the table and deletes its files. Returns false, having done nothing, if the catalog
  // leaves files to its clients.
  virtual bool DropWithFiles(const TableName& /*table*/) { return false; }

  virtual void RenameTable(const TableName& from, const TableName& to) = 0;
};

// A table as it was when it was loaded.
struct Table : TableState {
  std::shared_ptr<Catalog> catalog;  // null for a table that was opened by path
  TableName name;

  bool exists() const { return !metadata->is_blank(); }

  // For messages.
  std::string FullName() const;
};

std::string FullName(const Catalog& catalog, const Namespace& space);

// The table need not exist.
Table LoadTable(const std::shared_ptr<Catalog>& catalog, const TableName& name);

// Throws kUnsupported for a table that was opened by path.
void RequireWritable(const Table& table);

// Stages `table`, and gives it the storage for its first files. Throws kUnsupported if it will have
// some, and the catalog does not allow that.
Updates StageNewTable(Table& table, Updates definition, bool has_files);

// The folder that a new table gets.
std::string DefaultLocation(Catalog& catalog, const TableName& table);

// A catalog's, namespace's or table's name as that of a folder. It never leaves its parent.
std::string FolderName(const std::string& name);

}  // namespace bergy
