#include "catalog/sql_catalog.h"

#include <filesystem>
#include <mutex>
#include <set>

#include "catalog/metadata_files.h"
#include "catalog/sqlite.h"
#include "format/layout_change.h"
#include "io/location.h"
#include "util/error.h"
#include "util/text.h"

namespace bergy {
namespace {

// A namespace is stored as its properties, so one that has none gets this.
constexpr const char* kExistsKey = "exists";

constexpr const char* kCreateTables = R"(CREATE TABLE IF NOT EXISTS iceberg_tables (
  catalog_name VARCHAR(255) NOT NULL,
  table_namespace VARCHAR(255) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  metadata_location VARCHAR(1000),
  previous_metadata_location VARCHAR(1000),
  iceberg_type VARCHAR(5),
  PRIMARY KEY (catalog_name, table_namespace, table_name)))";

constexpr const char* kCreateNamespaces =
    R"(CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
  catalog_name VARCHAR(255) NOT NULL,
  namespace VARCHAR(255) NOT NULL,
  property_key VARCHAR(255),
  property_value VARCHAR(1000),
  PRIMARY KEY (catalog_name, namespace, property_key)))";

constexpr const char* kOneTable =
    " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";

bool HasLayout(Sqlite& db) {
  return db.Run(
               "SELECT 1 FROM sqlite_master WHERE name IN "
               "('iceberg_tables', 'iceberg_namespace_properties')")
             .size() == 2;
}

bool FileExists(const std::string& path) {
  // Any failure but absence is left for SQLite to report.
  std::error_code failure;
  return std::filesystem::exists(path, failure) || failure;
}

std::string Key(const Namespace& space) { return Join(space, "."); }

class SqlCatalog final : public Catalog {
 public:
  SqlCatalog(std::string name, std::string path, std::string warehouse, std::shared_ptr<FileIO> io)
      : name_(std::move(name)),
        path_(std::move(path)),
        warehouse_(std::move(warehouse)),
        io_(std::move(io)) {}

  const std::string& name() const override { return name_; }

  std::vector<Namespace> ListNamespaces(const Namespace& parent) override {
    const std::scoped_lock lock(mutex_);
    std::set<Namespace> children;
    for (Namespace& space : StoredNamespaces(parent)) {
      if (space.size() == parent.size()) continue;
      space.resize(parent.size() + 1);
      children.insert(std::move(space));
    }
    return {children.begin(), children.end()};
  }

  std::optional<Properties> LoadNamespace(const Namespace& space) override {
    const std::scoped_lock lock(mutex_);
    if (StoredNamespaces(space).empty()) return std::nullopt;
    Properties properties;
    for (const Sqlite::Row& row :
         Query("SELECT property_key, property_value FROM iceberg_namespace_properties"
               " WHERE catalog_name = ? AND namespace = ?",
               {name_, Key(space)})) {
      if (row[0] != kExistsKey) properties[row[0]] = row[1];
    }
    return properties;
  }

  void CreateNamespace(const Namespace& space, const Properties& properties) override {
    Write([&] {
      if (!StoredNamespaces(space).empty()) {
        throw Error(ErrorCode::kAlreadyExists, "namespace {} already exists",
                    FullName(*this, space));
      }
      StoreNamespace(space, properties);
    });
  }

  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override {
    Write([&] {
      RequireNamespace(space);
      for (const std::string& key : remove) {
        db_->Run(
            "DELETE FROM iceberg_namespace_properties"
            " WHERE catalog_name = ? AND namespace = ? AND property_key = ?",
            {name_, Key(space), key});
      }
      StoreNamespace(space, set);
    });
  }

  void DropNamespace(const Namespace& space) override {
    Write([&] {
      RequireNamespace(space);
      if (!ListNamespaces(space).empty() ||
          !Query("SELECT 1 FROM iceberg_tables WHERE catalog_name = ? AND table_namespace = ?",
                 {name_, Key(space)})
               .empty()) {
        throw Invalid("namespace {} is not empty", FullName(*this, space));
      }
      db_->Run("DELETE FROM iceberg_namespace_properties WHERE catalog_name = ? AND namespace = ?",
               {name_, Key(space)});
    });
  }

  std::vector<std::string> ListTables(const Namespace& space) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    if (!OpenForReading()) return names;
    for (Sqlite::Row& row : db_->Run("SELECT table_name FROM iceberg_tables WHERE catalog_name = ? "
                                     "AND table_namespace = ?" +
                                         OnlyTables() + " ORDER BY 1",
                                     {name_, Key(space)})) {
      names.push_back(std::move(row[0]));
    }
    return names;
  }

  TableState LoadTable(const TableName& table) override {
    const std::scoped_lock lock(mutex_);
    const std::string location = MetadataLocation(table);
    if (location.empty()) return {"", std::make_shared<const TableMetadata>(), io_};
    // Metadata files never change.
    if (last_read_.metadata_location == location) return last_read_;
    try {
      return last_read_ = ReadMetadataFile(io_, location);
    } catch (const Error& error) {
      // Later commits may have deleted the version since the catalog named it.
      if (error.code() != ErrorCode::kNotFound || MetadataLocation(table) == location) throw;
      return LoadTable(table);
    }
  }

  std::string NamespaceLocation(const Namespace& space) override {
    const Properties properties = LoadNamespace(space).value_or(Properties{});
    if (const auto set = properties.find("location"); set != properties.end()) {
      return AbsoluteLocation(set->second);
    }
    if (warehouse_.empty()) {
      throw Invalid("catalog {} has no warehouse for new tables", name_)
          .WithHint(fmt::format("set catalog.{}.warehouse", name_));
    }
    std::string location = warehouse_;
    for (const std::string& level : space) location = JoinPath(location, FolderName(level));
    return location;
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    PendingFiles files(io_);
    std::vector<TableState> bases;
    std::vector<TableState> results;
    for (const auto& [table, requirements, updates] : commits) {
      const TableState& base = bases.emplace_back(LoadTable(table));
      Check(requirements, *base.metadata);
      results.push_back(WriteMetadataFile(base, Apply(*base.metadata, updates), files));
    }
    try {
      Write([&] {
        for (size_t i = 0; i < commits.size(); ++i) {
          Swap(commits[i].table, bases[i].metadata_location, results[i].metadata_location);
        }
      });
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCommitUnknown) files.Keep();
      throw;
    }
    files.Keep();
    const std::scoped_lock lock(mutex_);
    for (size_t i = 0; i < commits.size(); ++i) {
      DeleteUnloggedMetadata(bases[i], results[i]);
      last_read_ = results[i];
    }
    return results;
  }

  TableState RegisterTable(const TableName& table, const std::string& location) override {
    TableState state = ReadMetadataFile(io_, location);
    Write([&] {
      RequireFreeName(table, ErrorCode::kAlreadyExists);
      Swap(table, "", location);
    });
    return state;
  }

  void DropTable(const TableName& table) override {
    Write([&] {
      RequireTable(table);
      db_->Run(std::string("DELETE FROM iceberg_tables") + kOneTable, Parameters(table));
    });
  }

  void RenameTable(const TableName& from, const TableName& to) override {
    Write([&] {
      RequireTable(from);
      RequireFreeName(to, ErrorCode::kAlreadyExists);
      RequireNamespace(to.space);
      db_->Run(std::string("UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5") +
                   kOneTable,
               Parameters(from, {Key(to.space), to.name}));
    });
  }

 private:
  // Returns false, making nothing, if nothing has been stored yet.
  bool OpenForReading() {
    if (!db_ && FileExists(path_)) db_ = std::make_unique<Sqlite>(path_);
    has_layout_ = has_layout_ || (db_ && HasLayout(*db_));
    return has_layout_;
  }

  std::vector<Sqlite::Row> Query(const std::string& sql, const Sqlite::Row& parameters) {
    return OpenForReading() ? db_->Run(sql, parameters) : std::vector<Sqlite::Row>{};
  }

  template <typename Work>
  void Write(const Work& work) {
    const std::scoped_lock lock(mutex_);
    if (!OpenForReading()) {
      if (!db_) db_ = std::make_unique<Sqlite>(path_);
      db_->Transaction([&] {
        db_->Run(kCreateTables);
        db_->Run(kCreateNamespaces);
      });
    }
    db_->Transaction(work);
  }

  // Older files lack the column that tells tables from views. Java may add it at any time.
  bool HasTypeColumn() {
    has_type_column_ =
        has_type_column_ ||
        !db_->Run("SELECT 1 FROM pragma_table_info('iceberg_tables') WHERE name = 'iceberg_type'")
             .empty();
    return has_type_column_;
  }

  std::string OnlyTables() {
    return HasTypeColumn() ? " AND coalesce(iceberg_type, 'TABLE') = 'TABLE'" : "";
  }

  Sqlite::Row Parameters(const TableName& table, const Sqlite::Row& more = {}) const {
    if (table.name.empty() || table.name.find('\0') != std::string::npos) {
      throw Invalid("a table's name cannot be empty, or hold a NUL byte");
    }
    Sqlite::Row row = {name_, Key(table.space), table.name};
    row.insert(row.end(), more.begin(), more.end());
    return row;
  }

  std::string Spell(const TableName& table) const {
    return FullName(*this, table.space) + '.' + QuoteName(table.name);
  }

  std::string MetadataLocation(const TableName& table) {
    const Sqlite::Row parameters = Parameters(table);
    if (!OpenForReading()) return "";
    const std::vector<Sqlite::Row> rows = db_->Run(
        std::string("SELECT metadata_location FROM iceberg_tables") + kOneTable + OnlyTables(),
        parameters);
    return rows.empty() ? "" : rows[0][0];
  }

  // `space` and the namespaces within it that have properties or tables. LIKE would take the
  // underscores in a name for wildcards.
  std::vector<Namespace> StoredNamespaces(const Namespace& space) {
    std::vector<Namespace> found;
    for (const Sqlite::Row& row :
         Query("SELECT name FROM (SELECT namespace AS name FROM iceberg_namespace_properties"
               "  WHERE catalog_name = ?1"
               "  UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?1)"
               " WHERE ?2 = '' OR name = ?2 OR substr(name, 1, length(?2) + 1) = ?2 || '.'",
               {name_, Key(space)})) {
      if (!row[0].empty()) found.push_back(Split(row[0], '.'));
    }
    return found;
  }

  void StoreNamespace(const Namespace& space, Properties properties) {
    for (const std::string& level : space) {
      if (level.empty() || level.find_first_of(std::string_view(".\0", 2)) != std::string::npos) {
        throw Invalid("'{}' cannot name a namespace: it is empty, or has a dot in it", level);
      }
    }
    properties.try_emplace(kExistsKey, "true");
    for (const auto& [key, value] : properties) {
      db_->Run(
          "INSERT OR REPLACE INTO iceberg_namespace_properties"
          " (catalog_name, namespace, property_key, property_value) VALUES (?, ?, ?, ?)",
          {name_, Key(space), key, value});
    }
  }

  void RequireNamespace(const Namespace& space) {
    if (StoredNamespaces(space).empty()) {
      throw NotFound("namespace {} does not exist", FullName(*this, space));
    }
  }

  void RequireTable(const TableName& table) {
    if (MetadataLocation(table).empty()) throw NotFound("table {} does not exist", Spell(table));
  }

  void RequireFreeName(const TableName& table, ErrorCode if_table) {
    if (!MetadataLocation(table).empty())
      throw Error(if_table, "table {} already exists", Spell(table));
    if (!db_->Run(std::string("SELECT 1 FROM iceberg_tables") + kOneTable, Parameters(table))
             .empty()) {
      throw Error(ErrorCode::kAlreadyExists, "a view is already named {}", Spell(table));
    }
  }

  void Swap(const TableName& table, const std::string& from, const std::string& to) {
    if (from.empty()) {
      RequireFreeName(table, ErrorCode::kStale);
      if (StoredNamespaces(table.space).empty()) StoreNamespace(table.space, {});
      const bool typed = HasTypeColumn();
      db_->Run(fmt::format("INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name,"
                           " metadata_location{}) VALUES (?, ?, ?, ?{})",
                           typed ? ", iceberg_type" : "", typed ? ", 'TABLE'" : ""),
               Parameters(table, {to}));
      return;
    }
    const std::string sql = fmt::format(
        "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?5"
        "{} AND metadata_location = ?5 RETURNING 1",
        kOneTable);
    if (db_->Run(sql, Parameters(table, {to, from})).empty()) {
      throw Error(ErrorCode::kStale, "another commit changed table {}", Spell(table));
    }
  }

  const std::string name_;
  const std::string path_;
  const std::string warehouse_;
  const std::shared_ptr<FileIO> io_;

  std::recursive_mutex mutex_;
  std::unique_ptr<Sqlite> db_;
  bool has_layout_ = false;
  bool has_type_column_ = false;
  TableState last_read_;
};

}  // namespace

std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::string database_path,
                                        std::string warehouse, std::shared_ptr<FileIO> io) {
  return std::make_shared<SqlCatalog>(std::move(name), std::move(database_path),
                                      std::move(warehouse), std::move(io));
}

std::vector<std::string> ListSqlCatalogs(const std::string& database_path) {
  std::vector<std::string> names;
  if (!FileExists(database_path)) return names;
  Sqlite db(database_path);
  if (!HasLayout(db)) return names;
  for (Sqlite::Row& row : db.Run("SELECT catalog_name FROM iceberg_tables"
                                 " UNION SELECT catalog_name FROM iceberg_namespace_properties")) {
    names.push_back(std::move(row[0]));
  }
  return names;
}

}  // namespace bergy
