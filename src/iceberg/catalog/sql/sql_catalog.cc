#include "iceberg/catalog/sql/sql_catalog.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/sql/sql_namespaces.h"
#include "iceberg/catalog/sql/sqlite.h"
#include "iceberg/catalog/view_files.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

constexpr const char* kOneTable =
    " WHERE catalog_name = ?1 AND table_namespace = ?2 AND table_name = ?3";

// What a row of iceberg_tables stands for.
struct Kind {
  const char* type;
  const char* noun;
};

constexpr Kind kTable{"TABLE", "table"};
constexpr Kind kView{"VIEW", "view"};

class SqlCatalog final : public SqlNamespaces, public ViewCatalog, public AdoptingCatalog {
 public:
  using SqlNamespaces::SqlNamespaces;

  std::vector<std::string> ListTables(const Namespace& space) override {
    return List(kTable, space);
  }

  std::map<TableName, std::string> MetadataLocations() {
    const std::scoped_lock lock(mutex_);
    std::map<TableName, std::string> locations;
    if (!IsLaidOut()) return locations;
    for (Row& row : Run("SELECT table_namespace, table_name, metadata_location FROM iceberg_tables"
                        " WHERE catalog_name = ?1" +
                            Only(kTable),
                        {name_})) {
      locations[{Split(row[0], '.'), std::move(row[1])}] = std::move(row[2]);
    }
    return locations;
  }

  TableState LoadTable(const TableName& table) override {
    std::unique_lock lock(mutex_);
    const auto [location, io] = Locate(kTable, table);
    if (location.empty()) return {"", std::make_shared<const TableMetadata>(), io_};
    // Metadata files never change.
    if (last_read_.metadata_location == location) return {location, last_read_.metadata, io};
    lock.unlock();
    try {
      return Remember(ReadMetadataFile(io, location));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
      // Later commits may have deleted the version since the catalog named it.
      if (MetadataLocation(kTable, table) != location) return LoadTable(table);
      // Callers would take kNotFound to mean that there is no such table.
      throw Corrupt("the table's metadata file is lost: {}", error.what());
    }
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    PendingFiles files(io_);
    std::vector<TableState> bases;
    std::vector<TableState> results;
    for (const auto& [table, requirements, updates] : commits) {
      RequireStorable(table.space);
      const TableState& base = bases.emplace_back(LoadTable(table));
      RequireOwn(kTable, table, base.metadata_location);
      if (IsReadOnly(*base.io)) throw Error(ErrorCode::kStale, "{} was just adopted", Spell(table));
      Check(requirements, *base.metadata);
      results.push_back(WriteMetadataFile(base, Apply(*base.metadata, updates), files));
    }
    Publish(files, [&] {
      for (size_t i = 0; i < commits.size(); ++i) {
        Swap(kTable, commits[i].table, bases[i].metadata_location, results[i].metadata_location);
      }
    });
    for (size_t i = 0; i < commits.size(); ++i) {
      DeleteUnloggedMetadata(bases[i], Remember(results[i]),
                             std::bind_front(&SqlCatalog::MayBeCurrent, this));
    }
    return results;
  }

  TableState RegisterTable(const TableName& table, const std::string& location) override {
    RequireStorable(table.space);
    TableState state = ReadMetadataFile(io_, location);
    Register(kTable, table, location);
    return state;
  }

  bool DropWithFiles(const TableName& table) override {
    RequireOwn(kTable, table, MetadataLocation(kTable, table));
    return false;
  }

  std::vector<Notice> Adopt(const TableName* table, const TableAdopter& adopter) override {
    const std::scoped_lock lock(mutex_);
    if (!HasFolder()) return {};
    return folder_.Adopt(adopter, [&] { return table ? MetadataLocation(kTable, *table) : ""; });
  }

  void DropTable(const TableName& table) override { Drop(kTable, table); }
  void RenameTable(const TableName& from, const TableName& to) override {
    Rename(kTable, from, to);
  }

  std::vector<std::string> ListViews(const Namespace& space) override { return List(kView, space); }

  std::optional<ViewState> LoadView(const TableName& view) override {
    const auto [location, io] = Locate(kView, view);
    return location.empty() ? std::nullopt : std::optional(ReadViewFile(*io, location));
  }

  ViewState CreateView(const TableName& view, const ViewDefinition& definition) override {
    PrepareForView(view);
    ViewUpdates updates = DefineView({}, definition);
    if (definition.location.empty()) {
      updates.emplace_back(update::SetLocation{DefaultLocation(*this, view)});
    }
    PendingFiles files(io_);
    ViewState state = WriteViewFile("", ApplyToView({}, updates), files);
    Publish(files,
            [&] { Insert(kView, view, state.metadata_location, ErrorCode::kAlreadyExists); });
    return state;
  }

  ViewState UpdateView(const TableName& view, const std::string& uuid,
                       const ViewUpdates& updates) override {
    std::optional<ViewState> base = LoadView(view);
    if (!base) ThrowMissing(kView, view);
    RequireOwn(kView, view, base->metadata_location);
    if (base->metadata.uuid != uuid) {
      throw Error(ErrorCode::kStale, "view {} was dropped and made again", Spell(view));
    }
    ViewMetadata next = ApplyToView(base->metadata, updates);
    if (next == base->metadata) return std::move(*base);
    PendingFiles files(io_);
    ViewState state = WriteViewFile(base->metadata_location, std::move(next), files);
    Publish(files, [&] { Swap(kView, view, base->metadata_location, state.metadata_location); });
    return state;
  }

  ViewState RegisterView(const TableName& view, const std::string& location) override {
    PrepareForView(view);
    ViewState state = ReadViewFile(*io_, location);
    Register(kView, view, location);
    return state;
  }

  void DropView(const TableName& view) override { Drop(kView, view); }
  void RenameView(const TableName& from, const TableName& to) override { Rename(kView, from, to); }

 private:
  std::vector<std::string> List(Kind kind, const Namespace& space) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    if (!IsStorable(space) || !IsLaidOut()) return names;
    for (Row& row : Run("SELECT table_name FROM iceberg_tables"
                        " WHERE catalog_name = ?1 AND table_namespace = ?2" +
                            Only(kind),
                        {name_, Key(space)})) {
      names.push_back(std::move(row[0]));
    }
    std::ranges::sort(names);
    return names;
  }

  // The metadata file, which is empty if there is none, and the storage to read it from.
  std::pair<std::string, std::shared_ptr<FileIO>> Locate(Kind kind, const TableName& name) {
    const std::scoped_lock lock(mutex_);
    if (!HasFolder()) return {MetadataLocation(kind, name), io_};
    // The survey comes first, since another process may adopt the table at any time.
    folder_.Survey();
    std::string location = MetadataLocation(kind, name);
    return {location, folder_.Storage(location)};
  }

  void RequireOwn(Kind kind, const TableName& name, const std::string& location) {
    const std::scoped_lock lock(mutex_);
    if (!HasFolder()) return;
    folder_.Claim();
    if (const std::optional<Error> refusal = folder_.Refusal(location))
      throw refusal->Within(fmt::format("cannot change {} {}", kind.noun, Spell(name)));
  }

  void Register(Kind kind, const TableName& name, const std::string& location) {
    Write([&] {
      Insert(kind, name, location, ErrorCode::kAlreadyExists);
      if (HasFolder()) folder_.Own(location);
    });
  }

  void Drop(Kind kind, const TableName& name) {
    Write([&] { ChangeRow("DELETE FROM iceberg_tables", kind, name, {}); });
  }

  void Rename(Kind kind, const TableName& from, const TableName& to) {
    Write([&] {
      if (MetadataLocation(kind, from).empty()) ThrowMissing(kind, from);
      RequireNamespace(to.space);
      RequireFreeName(to, ErrorCode::kAlreadyExists);
      ChangeRow("UPDATE iceberg_tables SET table_namespace = ?4, table_name = ?5", kind, from,
                {Key(to.space), to.name});
    });
  }

  // A client that does not know the column takes views for tables, so adding it needs consent.
  void PrepareForView(const TableName& view) {
    RequireStorable(view.space);
    const std::scoped_lock lock(mutex_);
    if (!IsLaidOut() || IsTyped()) return;
    if (options_.adds_type_column) return AddTypeColumn(*db_);
    throw Unsupported("catalog {} cannot store views: its database lacks the column iceberg_type",
                      name_)
        .WithHint(fmt::format("set catalog.{}.jdbc.schema-version=V1 to have it added", name_));
  }

  void Publish(PendingFiles& files, const std::function<void()>& work) {
    CommitFiles(files, [&] { Write(work); });
  }

  // A table may have been registered under a second name. This follows a commit, so it never
  // throws.
  bool MayBeCurrent(const std::string& metadata_location) {
    const std::scoped_lock lock(mutex_);
    const std::string name = FileName(metadata_location);
    try {
      return !Run("SELECT 1 FROM iceberg_tables WHERE metadata_location LIKE ?1", {'%' + name})
                  .empty();
    } catch (const Error&) {
      return true;
    }
  }

  TableState Remember(TableState state) {
    const std::scoped_lock lock(mutex_);
    return last_read_ = std::move(state);
  }

  // Java may add the column at any time.
  bool IsTyped() {
    has_type_column_ = has_type_column_ || HasTypeColumn(*db_);
    return has_type_column_;
  }

  std::string TypeOfRow() { return IsTyped() ? "coalesce(iceberg_type, 'TABLE')" : "'TABLE'"; }
  std::string Only(Kind kind) { return fmt::format(" AND {} = '{}'", TypeOfRow(), kind.type); }

  Row Parameters(const TableName& table, const Row& more = {}) const {
    if (table.name.empty()) throw Invalid("a table's name cannot be empty");
    Row row = {name_, Key(table.space), table.name};
    row.insert(row.end(), more.begin(), more.end());
    return row;
  }

  std::string Spell(const TableName& name) const { return FullName(*this, name); }

  std::string MetadataLocation(Kind kind, const TableName& table) {
    const std::scoped_lock lock(mutex_);
    const Row parameters = Parameters(table);
    if (!IsStorable(table.space) || !IsLaidOut()) return "";
    const std::vector<Row> rows =
        Run(std::string("SELECT metadata_location FROM iceberg_tables") + kOneTable + Only(kind),
            parameters);
    return rows.empty() ? "" : rows[0][0];
  }

  [[noreturn]] void ThrowMissing(Kind kind, const TableName& name) const {
    throw NotFound("{} {} does not exist", kind.noun, Spell(name));
  }

  void ChangeRow(const std::string& sql, Kind kind, const TableName& name, const Row& values) {
    if (!IsStorable(name.space) ||
        Run(sql + kOneTable + Only(kind) + " RETURNING 1", Parameters(name, values)).empty()) {
      ThrowMissing(kind, name);
    }
  }

  void RequireFreeName(const TableName& name, ErrorCode if_table) {
    const std::vector<Row> taken = Run(
        fmt::format("SELECT {} FROM iceberg_tables{}", TypeOfRow(), kOneTable), Parameters(name));
    if (taken.empty()) return;
    if (taken[0][0] == kView.type)
      throw Error(ErrorCode::kAlreadyExists, "a view is already named {}", Spell(name));
    throw Error(if_table, "table {} already exists", Spell(name));
  }

  void Insert(Kind kind, const TableName& name, const std::string& location, ErrorCode if_table) {
    if (!options_.makes_namespaces) RequireNamespace(name.space);
    if (StoredNamespaces(name.space).empty()) MarkNamespace(name.space);
    const bool typed = IsTyped() || std::string_view(kind.type) != kTable.type;
    const std::string sql = fmt::format(
        "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name,"
        " metadata_location{}) VALUES (?1, ?2, ?3, ?4{}) ON CONFLICT DO NOTHING RETURNING 1",
        typed ? ", iceberg_type" : "", typed ? ", " + Quote(kind.type, '\'') : "");
    if (!Run(sql, Parameters(name, {location})).empty()) return;
    RequireFreeName(name, if_table);
    throw Error(if_table, "another commit made and dropped {}", Spell(name));
  }

  void Swap(Kind kind, const TableName& name, const std::string& from, const std::string& to) {
    if (from.empty()) return Insert(kind, name, to, ErrorCode::kStale);
    const std::string sql = fmt::format(
        "UPDATE iceberg_tables SET metadata_location = ?4, previous_metadata_location = ?5"
        "{} AND metadata_location = ?5 RETURNING 1",
        kOneTable);
    if (Run(sql, Parameters(name, {to, from})).empty()) {
      throw Error(ErrorCode::kStale, "another commit changed {} {}", kind.noun, Spell(name));
    }
  }

  bool has_type_column_ = false;
  TableState last_read_;
};

}  // namespace

std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, std::unique_ptr<Database> database,
                                        SqlCatalogOptions options, std::shared_ptr<FileIO> io) {
  return std::make_shared<SqlCatalog>(std::move(name), std::move(database), std::move(options),
                                      std::move(io));
}

std::shared_ptr<Catalog> OpenSqlCatalog(std::string name, const std::string& database_path,
                                        std::string warehouse, std::shared_ptr<FileIO> io) {
  return OpenSqlCatalog(std::move(name), OpenSqlite(database_path),
                        {.warehouse = std::move(warehouse), .file = database_path}, std::move(io));
}

std::map<TableName, std::string> MetadataLocationsOf(Catalog& catalog) {
  auto* sql = dynamic_cast<SqlCatalog*>(&catalog);
  return sql != nullptr ? sql->MetadataLocations() : std::map<TableName, std::string>();
}

std::string SqliteFileOf(const Catalog& catalog) {
  const auto* sql = dynamic_cast<const SqlCatalog*>(&catalog);
  return sql != nullptr ? sql->file() : "";
}

}  // namespace bergy
