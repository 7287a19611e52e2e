#include "catalog/sql_catalog.h"

#include <algorithm>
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

constexpr const char* kInsertProperty =
    "INSERT INTO iceberg_namespace_properties"
    " (catalog_name, namespace, property_key, property_value) VALUES (?1, ?2, ?3, ?4)";

using Row = Database::Row;

bool HasLayout(Database& db) {
  return !db.ColumnNames("iceberg_tables").empty() &&
         !db.ColumnNames("iceberg_namespace_properties").empty();
}

// Levels are stored with dots between them, so one with a dot in it would stand for two.
bool IsStorable(const Namespace& space) {
  return std::ranges::none_of(space, [](const std::string& level) {
    return level.empty() || level.find_first_of(std::string_view(".\0", 2)) != std::string::npos;
  });
}

std::string Key(const Namespace& space) { return Join(space, "."); }

class SqlCatalog final : public Catalog {
 public:
  SqlCatalog(std::string name, std::unique_ptr<Database> db, SqlCatalogOptions options,
             std::shared_ptr<FileIO> io)
      : name_(std::move(name)),
        options_(std::move(options)),
        io_(std::move(io)),
        db_(std::move(db)) {}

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
    for (const Row& row :
         Query("SELECT property_key, property_value FROM iceberg_namespace_properties"
               " WHERE catalog_name = ?1 AND namespace = ?2",
               {name_, Key(space)})) {
      if (row[0] != kExistsKey) properties[row[0]] = row[1];
    }
    return properties;
  }

  void CreateNamespace(const Namespace& space, const Properties& properties) override {
    RequireStorable(space);
    Write([&] {
      if (!StoredNamespaces(space).empty() || !MarkNamespace(space)) {
        throw Error(ErrorCode::kAlreadyExists, "namespace {} already exists",
                    FullName(*this, space));
      }
      StoreProperties(space, properties);
    });
  }

  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override {
    Write([&] {
      RequireNamespace(space);
      for (const std::string& key : remove) {
        Run("DELETE FROM iceberg_namespace_properties"
            " WHERE catalog_name = ?1 AND namespace = ?2 AND property_key = ?3",
            {name_, Key(space), key});
      }
      MarkNamespace(space);
      StoreProperties(space, set);
    });
  }

  void DropNamespace(const Namespace& space) override {
    Write([&] {
      RequireNamespace(space);
      if (!ListNamespaces(space).empty() ||
          !Query("SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 AND table_namespace = ?2",
                 {name_, Key(space)})
               .empty()) {
        throw Invalid("namespace {} is not empty", FullName(*this, space));
      }
      Run("DELETE FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2",
          {name_, Key(space)});
    });
  }

  std::vector<std::string> ListTables(const Namespace& space) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    if (!IsStorable(space) || !IsLaidOut()) return names;
    for (Row& row : Run("SELECT table_name FROM iceberg_tables"
                        " WHERE catalog_name = ?1 AND table_namespace = ?2" +
                            OnlyTables(),
                        {name_, Key(space)})) {
      names.push_back(std::move(row[0]));
    }
    std::ranges::sort(names);
    return names;
  }

  TableState LoadTable(const TableName& table) override {
    std::unique_lock lock(mutex_);
    const std::string location = MetadataLocation(table);
    if (location.empty()) return {"", std::make_shared<const TableMetadata>(), io_};
    // Metadata files never change.
    if (last_read_.metadata_location == location) return last_read_;
    lock.unlock();
    try {
      return Remember(ReadMetadataFile(io_, location));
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
    if (options_.warehouse.empty()) {
      throw Invalid("catalog {} has no warehouse for new tables", name_)
          .WithHint(fmt::format("set catalog.{}.warehouse", name_));
    }
    std::string location = options_.warehouse;
    for (const std::string& level : space) location = JoinPath(location, FolderName(level));
    return location;
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    PendingFiles files(io_);
    std::vector<TableState> bases;
    std::vector<TableState> results;
    for (const auto& [table, requirements, updates] : commits) {
      RequireStorable(table.space);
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
    for (size_t i = 0; i < commits.size(); ++i) {
      DeleteUnloggedMetadata(bases[i], Remember(results[i]));
    }
    return results;
  }

  TableState RegisterTable(const TableName& table, const std::string& location) override {
    RequireStorable(table.space);
    TableState state = ReadMetadataFile(io_, location);
    Write([&] { Insert(table, location, ErrorCode::kAlreadyExists); });
    return state;
  }

  void DropTable(const TableName& table) override {
    Write([&] { ChangeRow("DELETE FROM iceberg_tables", table, {}); });
  }

  void RenameTable(const TableName& from, const TableName& to) override {
    Write([&] {
      if (MetadataLocation(from).empty()) ThrowMissing(from);
      RequireNamespace(to.space);
      RequireFreeName(to, ErrorCode::kAlreadyExists);
      ChangeRow("UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5", from,
                {Key(to.space), to.name});
    });
  }

 private:
  std::vector<Row> Run(const std::string& sql, const Row& parameters) {
    for (const std::string& text : parameters) {
      if (text.find('\0') != std::string::npos)
        throw Invalid("catalog {} cannot store text with a NUL byte in it", name_);
    }
    return db_->Run(sql, parameters);
  }

  // False if nothing has been stored yet.
  bool IsLaidOut() {
    has_layout_ = has_layout_ || HasLayout(*db_);
    return has_layout_;
  }

  std::vector<Row> Query(const std::string& sql, const Row& parameters) {
    return IsLaidOut() ? Run(sql, parameters) : std::vector<Row>{};
  }

  void Write(const std::function<void()>& work) {
    const std::scoped_lock lock(mutex_);
    if (!IsLaidOut()) LayOut();
    db_->Transaction(work);
  }

  void LayOut() {
    if (!options_.makes_layout) {
      throw NotFound(
          "the database of catalog {} lacks Iceberg's tables, and it is set to make none", name_);
    }
    try {
      db_->Transaction([&] {
        Run(kCreateTables, {});
        Run(kCreateNamespaces, {});
      });
    } catch (const Error& error) {
      // Another process is making them too.
      if (error.code() != ErrorCode::kAlreadyExists) throw;
    }
  }

  TableState Remember(TableState state) {
    const std::scoped_lock lock(mutex_);
    return last_read_ = std::move(state);
  }

  // Older databases lack the column that tells tables from views. Java may add it at any time.
  bool HasTypeColumn() {
    has_type_column_ = has_type_column_ || std::ranges::count(db_->ColumnNames("iceberg_tables"),
                                                              Row{"iceberg_type"}) > 0;
    return has_type_column_;
  }

  std::string OnlyTables() {
    return HasTypeColumn() ? " AND coalesce(iceberg_type, 'TABLE') = 'TABLE'" : "";
  }

  Row Parameters(const TableName& table, const Row& more = {}) const {
    if (table.name.empty()) throw Invalid("a table's name cannot be empty");
    Row row = {name_, Key(table.space), table.name};
    row.insert(row.end(), more.begin(), more.end());
    return row;
  }

  std::string Spell(const TableName& table) const {
    return FullName(*this, table.space) + '.' + QuoteName(table.name);
  }

  std::string MetadataLocation(const TableName& table) {
    const std::scoped_lock lock(mutex_);
    const Row parameters = Parameters(table);
    if (!IsStorable(table.space) || !IsLaidOut()) return "";
    const std::vector<Row> rows =
        Run(std::string("SELECT metadata_location FROM iceberg_tables") + kOneTable + OnlyTables(),
            parameters);
    return rows.empty() ? "" : rows[0][0];
  }

  // `space` and the namespaces within it that have properties or tables. LIKE would take the
  // underscores in a name for wildcards.
  std::vector<Namespace> StoredNamespaces(const Namespace& space) {
    std::vector<Namespace> found;
    if (!IsStorable(space)) return found;
    for (const Row& row :
         Query("SELECT name FROM (SELECT namespace AS name FROM iceberg_namespace_properties"
               "  WHERE catalog_name = ?1"
               "  UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?1) AS used"
               " WHERE ?2 = '' OR name = ?2 OR substr(name, 1, length(?2) + 1) = ?2 || '.'",
               {name_, Key(space)})) {
      if (!row[0].empty()) found.push_back(Split(row[0], '.'));
    }
    return found;
  }

  static void RequireStorable(const Namespace& space) {
    for (const std::string& level : space) {
      if (!IsStorable({level}))
        throw Invalid("'{}' cannot name a namespace: it is empty, or has a dot in it", level);
    }
  }

  // Returns false if it has been marked as existing already.
  bool MarkNamespace(const Namespace& space) {
    return !Run(std::string(kInsertProperty) + " ON CONFLICT DO NOTHING RETURNING 1",
                {name_, Key(space), kExistsKey, "true"})
                .empty();
  }

  void StoreProperties(const Namespace& space, const Properties& properties) {
    for (const auto& [key, value] : properties) {
      Run(fmt::format("{} ON CONFLICT (catalog_name, namespace, property_key)"
                      " DO UPDATE SET property_value = ?4",
                      kInsertProperty),
          {name_, Key(space), key, value});
    }
  }

  void RequireNamespace(const Namespace& space) {
    if (StoredNamespaces(space).empty()) {
      throw NotFound("namespace {} does not exist", FullName(*this, space));
    }
  }

  [[noreturn]] void ThrowMissing(const TableName& table) const {
    throw NotFound("table {} does not exist", Spell(table));
  }

  void ChangeRow(const std::string& sql, const TableName& table, const Row& values) {
    if (!IsStorable(table.space) ||
        Run(sql + kOneTable + OnlyTables() + " RETURNING 1", Parameters(table, values)).empty()) {
      ThrowMissing(table);
    }
  }

  void RequireFreeName(const TableName& table, ErrorCode if_table) {
    const std::vector<Row> taken =
        Run(fmt::format("SELECT {} FROM iceberg_tables{}",
                        HasTypeColumn() ? "iceberg_type" : "'TABLE'", kOneTable),
            Parameters(table));
    if (taken.empty()) return;
    if (taken[0][0] == "VIEW")
      throw Error(ErrorCode::kAlreadyExists, "a view is already named {}", Spell(table));
    throw Error(if_table, "table {} already exists", Spell(table));
  }

  void Insert(const TableName& table, const std::string& location, ErrorCode if_table) {
    if (!options_.makes_namespaces) RequireNamespace(table.space);
    if (StoredNamespaces(table.space).empty()) MarkNamespace(table.space);
    const bool typed = HasTypeColumn();
    const std::string sql = fmt::format(
        "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name,"
        " metadata_location{}) VALUES (?1, ?2, ?3, ?4{}) ON CONFLICT DO NOTHING RETURNING 1",
        typed ? ", iceberg_type" : "", typed ? ", 'TABLE'" : "");
    if (!Run(sql, Parameters(table, {location})).empty()) return;
    RequireFreeName(table, if_table);
    throw Error(if_table, "another commit made and dropped table {}", Spell(table));
  }

  void Swap(const TableName& table, const std::string& from, const std::string& to) {
    if (from.empty()) return Insert(table, to, ErrorCode::kStale);
    const std::string sql = fmt::format(
        "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?5"
        "{} AND metadata_location = ?5 RETURNING 1",
        kOneTable);
    if (Run(sql, Parameters(table, {to, from})).empty()) {
      throw Error(ErrorCode::kStale, "another commit changed table {}", Spell(table));
    }
  }

  const std::string name_;
  const SqlCatalogOptions options_;
  const std::shared_ptr<FileIO> io_;

  std::recursive_mutex mutex_;
  const std::unique_ptr<Database> db_;
  bool has_layout_ = false;
  bool has_type_column_ = false;
  TableState last_read_;
};

}  // namespace

std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::unique_ptr<Database> database,
                                        SqlCatalogOptions options, std::shared_ptr<FileIO> io) {
  return std::make_shared<SqlCatalog>(std::move(name), std::move(database), std::move(options),
                                      std::move(io));
}

std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::string database_path,
                                        std::string warehouse, std::shared_ptr<FileIO> io) {
  return OpenSqlCatalog(std::move(name), OpenSqlite(std::move(database_path)),
                        {std::move(warehouse)}, std::move(io));
}

std::vector<std::string> ListSqlCatalogs(Database& database) {
  std::vector<std::string> names;
  if (!HasLayout(database)) return names;
  for (Row& row : database.Run("SELECT catalog_name FROM iceberg_tables"
                               " UNION SELECT catalog_name FROM iceberg_namespace_properties",
                               {})) {
    names.push_back(std::move(row[0]));
  }
  return names;
}

bool HasSqlCatalog(Database& database, const std::string& name) {
  return HasLayout(database) &&
         !database
              .Run(
                  "SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 UNION ALL"
                  " SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 LIMIT 1",
                  {name})
              .empty();
}

}  // namespace bergy
