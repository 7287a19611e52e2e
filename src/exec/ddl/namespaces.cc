#include "base/text.h"
#include "exec/ddl/definitions.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/purge.h"
#include "iceberg/io/secrets.h"

namespace bergy::sql {
namespace {

constexpr std::string_view kPropertyWords = "DBPROPERTIES|PROPERTIES";

void RequireNamespace(const NamespaceName& found, const Name& name) {
  if (found.space.empty())
    throw Invalid("{} is a catalog, not a namespace", name.ToString()).At(name.offset);
}

void DropWithContents(const std::shared_ptr<Catalog>& owner, const Namespace& space) {
  Catalog& catalog = *owner;
  for (const Namespace& child : catalog.ListNamespaces(space)) DropWithContents(owner, child);
  Neighbours neighbours;
  for (const std::string& table : catalog.ListTables(space))
    DropFromCatalog({{}, owner, {space, table}}, neighbours);
  for (const std::string& view : ListViews(catalog, space))
    ViewsOf(catalog).DropView({space, view});
  // One that was never created goes with the last thing in it.
  if (catalog.LoadNamespace(space)) catalog.DropNamespace(space);
}

}  // namespace

void AnnounceCatalog(Statement& statement, const NamespaceName& name) {
  if (!name.is_new_catalog) return;
  statement.out.Status(fmt::format("Made catalog {} in the embedded warehouse, {}",
                                   name.catalog->name(), statement.session.catalogs.warehouse()));
}

void CreateNamespace(Statement& statement) {
  TokenStream& in = statement.in;
  const bool if_not_exists = in.Accept("IF NOT EXISTS");
  const Name name = in.DottedName("a namespace");
  Properties properties;
  while (const auto clause = in.AcceptAny("COMMENT|LOCATION|WITH DBPROPERTIES|WITH PROPERTIES")) {
    if (clause == "COMMENT") {
      properties["comment"] = in.String();
    } else if (clause == "LOCATION") {
      properties["location"] = ParseLocation(in);
    } else {
      properties.merge(in.PropertyList());
    }
  }
  in.ExpectEnd();
  const NamespaceName created = statement.ResolveNamespace(name, true);
  RequireNamespace(created, name);
  try {
    created.catalog->CreateNamespace(created.space, properties);
  } catch (const Error& error) {
    if (!if_not_exists || error.code() != ErrorCode::kAlreadyExists) throw;
    return statement.out.Status(fmt::format("Namespace {} already exists", created.ToString()));
  }
  AnnounceCatalog(statement, created);
  statement.out.Status("Created namespace " + created.ToString());
}

void AlterNamespace(Statement& statement) {
  TokenStream& in = statement.in;
  const Name name = in.DottedName("a namespace");
  Properties set;
  std::vector<std::string> remove;
  if (in.Accept("SET LOCATION")) {
    set["location"] = ParseLocation(in);
  } else {
    const std::optional<std::string> action = in.AcceptAny("SET|UNSET");
    if (!action || !in.AcceptAny(kPropertyWords))
      throw in.Expected("SET PROPERTIES, UNSET PROPERTIES or SET LOCATION");
    if (action == "SET") set = in.PropertyList();
    if (action == "UNSET") remove = in.ParenthesizedList([&] { return in.PropertyKey(); });
  }
  in.ExpectEnd();
  const NamespaceName found = statement.ResolveNamespace(name);
  RequireNamespace(found, name);
  found.catalog->UpdateNamespace(found.space, set, remove);
  statement.out.Status("Altered namespace " + found.ToString());
}

void DropNamespace(Statement& statement) {
  TokenStream& in = statement.in;
  const bool if_exists = in.Accept("IF EXISTS");
  const Name name = in.DottedName("a namespace");
  const bool cascade = in.AcceptAny("CASCADE|RESTRICT") == "CASCADE";
  in.ExpectEnd();
  const NamespaceName found = statement.ResolveNamespace(name);
  RequireNamespace(found, name);
  const bool exists = found.catalog->LoadNamespace(found.space).has_value();
  if (!exists && if_exists)
    return statement.out.Status("There is no namespace " + found.ToString());
  if (exists && cascade) {
    DropWithContents(found.catalog, found.space);
  } else {
    found.catalog->DropNamespace(found.space);
  }
  statement.out.Status("Dropped namespace " + found.ToString());
}

void DescribeNamespace(Statement& statement) {
  TokenStream& in = statement.in;
  const bool extended = in.AtIdentifier(1) && in.Accept("EXTENDED");
  const Name name = in.DottedName("a namespace");
  in.ExpectEnd();
  const NamespaceName found = statement.ExistingNamespace(name);
  RequireNamespace(found, name);
  Properties properties =
      Redacted(found.catalog->LoadNamespace(found.space).value_or(Properties{}));
  if (!properties.contains("location"))
    properties["location"] = MaskUrls(found.catalog->NamespaceLocation(found.space));
  if (properties["location"].empty()) properties.erase("location");

  Relation result = TextColumns({"info_name", "info_value"});
  result.rows = {{"Catalog Name", found.catalog->name()},
                 {"Namespace Name", Name{found.space}.ToString()}};
  for (const char* title : {"Comment", "Location", "Owner"}) {
    if (const auto node = properties.extract(Lower(title)))
      result.rows.push_back({title, node.mapped()});
  }
  std::vector<std::string> pairs;
  for (const auto& [key, value] : properties) pairs.push_back(fmt::format("({},{})", key, value));
  if (extended)
    result.rows.push_back({"Properties", pairs.empty() ? "" : '(' + Join(pairs, ", ") + ')'});
  statement.Show(std::move(result));
}

void Use(Statement& statement) {
  TokenStream& in = statement.in;
  if (in.AtIdentifier(1)) in.AcceptAny("NAMESPACE|DATABASE|SCHEMA");
  const Name name = in.DottedName("a catalog or a namespace");
  in.ExpectEnd();
  const NamespaceName found = statement.ExistingNamespace(name);
  statement.session.position = {found.catalog->name()};
  if (!found.space.empty()) statement.session.position.space = found.space;
}

void UseCatalog(Statement& statement) {
  TokenStream& in = statement.in;
  const size_t start = in.offset();
  const std::string name = in.AtIdentifier() ? in.Identifier() : in.String("a catalog");
  in.ExpectEnd();
  CatalogRegistry& catalogs = statement.session.catalogs;
  if (!catalogs.Find(name)) {
    throw NotFound("catalog {} does not exist", name)
        .WithHint("the catalogs are " + Join(catalogs.Names(), ", "))
        .At(start);
  }
  statement.session.position = {name};
}

}  // namespace bergy::sql
