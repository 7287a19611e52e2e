#include "iceberg/catalog/registry.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/hadoop/hadoop_catalog.h"
#include "iceberg/catalog/rest/rest_catalog.h"
#include "iceberg/catalog/sql/postgres.h"
#include "iceberg/catalog/sql/sql_catalog.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/sql/sqlite.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/io/interruption.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/storage.h"

namespace bergy {
namespace {

using Spelling = std::pair<std::string_view, const char*>;

// The values of catalog-impl and py-catalog-impl, and the types that they stand for.
constexpr auto kClasses = std::to_array<Spelling>({
    {"org.apache.iceberg.aws.glue.GlueCatalog", "glue"},
    {"org.apache.iceberg.hadoop.HadoopCatalog", "hadoop"},
    {"org.apache.iceberg.hive.HiveCatalog", "hive"},
    {"org.apache.iceberg.jdbc.JdbcCatalog", "sql"},
    {"org.apache.iceberg.nessie.NessieCatalog", "nessie"},
    {"org.apache.iceberg.rest.RESTCatalog", "rest"},
    {"pyiceberg.catalog.glue.GlueCatalog", "glue"},
    {"pyiceberg.catalog.hive.HiveCatalog", "hive"},
    {"pyiceberg.catalog.rest.RestCatalog", "rest"},
    {"pyiceberg.catalog.sql.SqlCatalog", "sql"},
});

// How a uri starts, and the type that it implies.
constexpr auto kUris = std::to_array<Spelling>({{"http", "rest"},
                                                {"thrift", "hive"},
                                                {"sqlite", "sql"},
                                                {"postgres", "sql"},
                                                {"jdbc:", "sql"}});

std::string Get(const Properties& properties, std::string_view key) {
  const auto found = properties.find(key);
  return found == properties.end() ? "" : found->second;
}

bool GetFlag(const Properties& properties, std::string_view key, bool otherwise) {
  const std::string value = Lower(Get(properties, key));
  if (!value.empty() && value != "true" && value != "false")
    throw Invalid("{} must be true or false", key);
  return value.empty() ? otherwise : value == "true";
}

std::string TypeOf(const std::string& name, const Properties& properties) {
  std::set<std::string> types;
  if (const std::string type = Lower(Get(properties, "type")); !type.empty())
    types.insert(type == "jdbc" ? "sql" : type);
  for (const char* key : {"catalog-impl", "py-catalog-impl"}) {
    const std::string value = Get(properties, key);
    const auto* known = std::ranges::find(kClasses, value, &Spelling::first);
    if (!value.empty()) types.insert(known != kClasses.end() ? known->second : value);
  }
  if (types.size() > 1) {
    throw Invalid("it is set to be both {}", Join({types.begin(), types.end()}, " and "))
        .WithHint("keep one of type, catalog-impl and py-catalog-impl");
  }
  if (!types.empty()) return *types.begin();
  const std::string uri = Lower(Get(properties, "uri"));
  for (const auto& [start, type] : kUris) {
    if (uri.starts_with(start)) return type;
  }
  if (uri.empty()) throw Invalid("it needs catalog.{0}.uri or catalog.{0}.type", name);
  throw Unsupported("its uri is of no kind that is supported")
      .WithHint("a uri starts with https://, http://, postgresql:// or sqlite:///");
}

// The uri less JDBC's prefix, and the kind of database that it names. SQLAlchemy names its driver
// after a plus.
std::pair<std::string, std::string> DatabaseUri(const Properties& properties) {
  std::string uri = Get(properties, "uri");
  if (uri.starts_with("jdbc:")) uri.erase(0, 5);
  return {uri, Lower(uri.substr(0, uri.find_first_of("+:")))};
}

// Of SQLAlchemy's sqlite:///PATH, or JDBC's sqlite:PATH. Empty for any other uri.
std::string SqlitePath(const Properties& properties) {
  const auto [uri, database] = DatabaseUri(properties);
  if (database != "sqlite") return "";
  std::string_view rest = std::string_view(uri).substr(uri.find(':') + 1);
  const bool is_jdbc = Get(properties, "uri") != uri;
  if (!is_jdbc && !rest.starts_with("///")) throw Invalid("its uri must be sqlite:///PATH");
  if (!is_jdbc) rest.remove_prefix(3);
  if (rest.empty() || rest.ends_with(":memory:") || rest.find('?') != std::string_view::npos)
    throw Unsupported("a SQLite uri must name a file, and have no parameters");
  if (rest.starts_with("file:") && Scheme(rest).empty()) rest.remove_prefix(5);
  return NormalForm(AbsoluteLocation(rest));
}

std::unique_ptr<Database> OpenDatabase(const std::string& name, const Properties& properties,
                                       const std::function<void()>& check_cancelled) {
  const auto [uri, database] = DatabaseUri(properties);
  if (uri.empty()) throw Invalid("it needs catalog.{}.uri", name);
  if (database == "sqlite") return OpenSqlite(SqlitePath(properties), check_cancelled);
  if (database == "postgresql" || database == "postgres")
    return OpenPostgres("the database of catalog " + name, PostgresParameters(properties),
                        check_cancelled);
  throw Unsupported("a SQL catalog is supported only on PostgreSQL and SQLite")
      .WithHint("its uri starts with postgresql://, jdbc:postgresql:// or sqlite:///");
}

// The catalog's SQLite file, if a copy of its folder would have the tables too.
std::string FileBesideTables(const Properties& properties, const std::string& warehouse) {
  const std::string file = SqlitePath(properties);
  const bool is_beside = !file.empty() && !warehouse.empty() &&
                         (PathWithin(warehouse, ParentOf(file)) ||
                          PathWithin(RealLocation(warehouse), RealLocation(ParentOf(file))));
  return is_beside ? file : "";
}

std::string DatabaseOf(const std::string& warehouse) {
  return JoinPath(NormalForm(AbsoluteLocation(warehouse)), "catalog.db");
}

bool UsesFile(const Properties& properties, const std::string& file) {
  try {
    const std::string own = SqlitePath(properties);
    return !own.empty() && RealLocation(own) == RealLocation(file);
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::string> ChosenWarehouse(const std::optional<std::string>& named) {
  if (named == "") throw Invalid("the warehouse's path cannot be empty");
  const char* variable = std::getenv("BERGY_WAREHOUSE");
  return named || variable == nullptr || *variable == '\0' ? named : variable;
}

}  // namespace

std::shared_ptr<Catalog> OpenCatalog(const std::string& name, const Properties& properties,
                                     const std::shared_ptr<FileIO>& host_io,
                                     const std::function<void()>& check_cancelled) {
  return Within("cannot open catalog " + name, [&] {
    const std::string type = TypeOf(name, properties);
    RequireStandardStorage(properties);
    if (type == "rest") return OpenRestCatalog(name, properties, host_io, check_cancelled);
    if (type != "sql" && type != "hadoop") {
      throw Unsupported("{} catalogs are not supported", ShownKey(type))
          .WithHint(
              "the types are rest, sql (or jdbc) and hadoop; Glue, Nessie and a Hive "
              "metastore can each be reached as a REST catalog");
    }
    const std::shared_ptr<FileIO> io =
        host_io ? host_io : OpenStorage(properties, {}, nullptr, check_cancelled);
    std::string warehouse = Get(properties, "warehouse");
    if (!warehouse.empty()) warehouse = AbsoluteLocation(warehouse);
    if (type == "hadoop") {
      if (warehouse.empty()) throw Invalid("it needs catalog.{}.warehouse", name);
      return OpenHadoopCatalog(name, warehouse, io);
    }
    return OpenSqlCatalog(name, OpenDatabase(name, properties, check_cancelled),
                          {warehouse,
                           GetFlag(properties, "jdbc.init-catalog-tables", true) &&
                               GetFlag(properties, "init_catalog_tables", true),
                           !GetFlag(properties, "jdbc.strict-mode", false),
                           EqualsIgnoreCase(Get(properties, "jdbc.schema-version"), "V1"),
                           FileBesideTables(properties, warehouse)},
                          io);
  });
}

std::string EmbeddedWarehouse(const std::optional<std::string>& named) {
  return ChosenWarehouse(named).value_or("warehouse");
}

CatalogConfiguration CatalogsBeside(const std::optional<std::string>& named,
                                    const Properties& options) {
  CatalogConfiguration catalogs = ReadCatalogConfiguration(options);
  const std::optional<std::string> warehouse = ChosenWarehouse(named);
  if (!warehouse || catalogs.empty()) return catalogs;
  const std::string file = DatabaseOf(*warehouse);
  const std::unique_ptr<Database> database = OpenSqlite(file);
  const CatalogConfiguration given = CatalogOptions(options);
  std::erase_if(catalogs, [&](const auto& catalog) {
    const auto& [name, properties] = catalog;
    if (UsesFile(properties, file) || (name != kDefaultCatalog && !HasSqlCatalog(*database, name)))
      return false;
    if (named && given.contains(name)) {
      throw Invalid("catalog {} is in the warehouse {}, so it cannot be configured too", name,
                    *named)
          .WithHint("leave out the warehouse, or give the other catalog another name");
    }
    return !given.contains(name);
  });
  return catalogs;
}

std::optional<std::string> WarehouseToName(CatalogRegistry& catalogs) {
  const std::string file = SqliteFileOf(*catalogs.Find(kDefaultCatalog));
  const bool is_embedded =
      !file.empty() && RealLocation(file) == RealLocation(DatabaseOf(catalogs.warehouse()));
  return is_embedded ? std::optional(catalogs.warehouse()) : std::nullopt;
}

namespace {

// Iceberg's guides give Spark's own catalog just a type, which means a metastore on the local disk.
bool NamesAPlace(const Properties& catalog) {
  const auto type = catalog.find("type");
  return catalog.contains("uri") || catalog.contains("catalog-impl") ||
         (type != catalog.end() && type->second != "hive");
}

}  // namespace

CatalogRegistry::CatalogRegistry(const std::string& warehouse, CatalogConfiguration configured,
                                 std::shared_ptr<FileIO> host_io, const Properties& options)
    : warehouse_(AbsoluteLocation(warehouse)),
      configured_(std::move(configured)),
      host_io_(std::move(host_io)),
      interruption_(std::make_shared<Interruption>()),
      check_cancelled_([interruption = interruption_] { interruption->Check(); }),
      io_(host_io_ ? host_io_ : OpenStorage(options, {}, nullptr, check_cancelled_)),
      embedded_(OpenSqlite(DatabasePath(), check_cancelled_)) {
  if (Scheme(warehouse_) != "file") {
    throw Unsupported("the embedded warehouse must be a local folder, not {}", warehouse)
        .WithHint("give a configured catalog that warehouse, as catalog.NAME.warehouse");
  }
}

std::vector<std::string> CatalogRegistry::Names() const {
  std::set<std::string> names = {kDefaultCatalog};
  for (const auto& [name, properties] : configured_) names.insert(name);
  for (const auto& [name, catalog] : open_) names.insert(catalog->name());
  for (std::string& name : ListSqlCatalogs(*embedded_)) names.insert(std::move(name));
  return {names.begin(), names.end()};
}

std::shared_ptr<Catalog> CatalogRegistry::Find(const std::string& name) {
  if (const auto found = open_.find(name); found != open_.end()) return found->second;
  const auto found = configured_.find(name);
  if (found != configured_.end() && (name != kSessionCatalog || NamesAPlace(found->second)))
    return open_[name] = OpenCatalog(name, found->second, host_io_, check_cancelled_);
  if (name == kDefaultCatalog || HasSqlCatalog(*embedded_, name))
    return open_[name] = Embedded(name);
  return name == kSessionCatalog ? open_[name] = Find(kDefaultCatalog) : nullptr;
}

void CatalogRegistry::Configure(const std::string& key, const std::string& value) {
  for (const auto& [name, properties] : CatalogOptions({{key, value}})) {
    for (const auto& [property, given] : properties) configured_[name][property] = given;
    open_.erase(name);
  }
  open_.erase(kSessionCatalog);
}

std::shared_ptr<Catalog> CatalogRegistry::Embedded(const std::string& name) const {
  return OpenSqlCatalog(
      name, OpenSqlite(DatabasePath(), check_cancelled_),
      {.warehouse = JoinPath(warehouse_, FolderName(name)), .file = DatabasePath()}, io_);
}

Properties CatalogRegistry::NewTableProperties(const std::string& catalog, Properties given) const {
  const auto found = configured_.find(catalog);
  if (found == configured_.end()) return given;
  if (GetFlag(found->second, "unique-table-location", false))
    throw Unsupported("catalog {} has unique-table-location, which is not supported", catalog);
  for (const auto& [key, value] : found->second) {
    const std::string property = key.substr(key.find('.') + 1);
    if (key.starts_with("table-default.")) given.try_emplace(property, value);
    if (key.starts_with("table-override.")) given[property] = value;
  }
  return given;
}

std::string CatalogRegistry::DatabasePath() const { return DatabaseOf(warehouse_); }

}  // namespace bergy
