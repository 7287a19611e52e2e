#include "base/text.h"
#include "exec/ddl/show.h"
#include "exec/session/functions.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/purge.h"
#include "iceberg/io/secrets.h"

namespace bergy::exec {
namespace {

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

Properties ShownProperties(const NamespaceName& name) {
  Properties properties = Redacted(name.catalog->LoadNamespace(name.space).value_or(Properties{}));
  std::erase_if(properties, [](const auto& entry) { return IsFunctionProperty(entry.first); });
  if (!properties.contains("location"))
    properties["location"] = MaskUrls(name.catalog->NamespaceLocation(name.space));
  if (properties["location"].empty()) properties.erase("location");
  return properties;
}

void AnnounceCatalog(Statement& statement, const NamespaceName& name) {
  if (!name.is_new_catalog) return;
  statement.out.Status(fmt::format("Made catalog {} in the embedded warehouse, {}",
                                   name.catalog->name(), statement.session.catalogs.warehouse()));
}

void Run(Statement& statement, const plan::CreateNamespace& command) {
  const auto& [name, if_not_exists, properties] = command;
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

void Run(Statement& statement, const plan::AlterNamespace& command) {
  const auto& [name, set, remove] = command;
  const NamespaceName found = statement.ResolveNamespace(name);
  RequireNamespace(found, name);
  found.catalog->UpdateNamespace(found.space, set, remove);
  statement.out.Status("Altered namespace " + found.ToString());
}

void Run(Statement& statement, const plan::DropNamespace& command) {
  const auto& [name, if_exists, cascade] = command;
  const NamespaceName found = statement.ResolveNamespace(name);
  RequireNamespace(found, name);
  const bool exists = found.catalog->LoadNamespace(found.space).has_value();
  if (!exists && if_exists)
    return statement.out.Status("There is no namespace " + found.ToString());
  if (exists && cascade) {
    DropWithContents(found.catalog, found.space);
  } else if (exists && !ListFunctions(found).empty()) {
    throw Invalid("namespace {} is not empty", found.ToString()).WithHint("it has functions");
  } else {
    found.catalog->DropNamespace(found.space);
  }
  statement.out.Status("Dropped namespace " + found.ToString());
}

void Run(Statement& statement, const plan::DescribeNamespace& command) {
  const auto& [name, extended] = command;
  const NamespaceName found = statement.ExistingNamespace(name);
  RequireNamespace(found, name);
  Properties properties = ShownProperties(found);

  Relation result = TextColumns({"info_name", "info_value"});
  result.rows = {{"Catalog Name", ShownCatalog(statement.session, found.catalog->name())},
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

void Run(Statement& statement, const plan::Use& command) {
  CatalogRegistry& catalogs = statement.session.catalogs;
  if (command.is_catalog && !catalogs.Find(command.name.parts[0])) {
    throw NotFound("catalog {} does not exist", command.name.parts[0])
        .WithHint("the catalogs are " + Join(catalogs.Names(), ", "))
        .As("CATALOG_NOT_FOUND")
        .At(command.name.offset);
  }
  const NamespaceName found = statement.ExistingNamespace(command.name);
  statement.session.position = {found.catalog->name()};
  if (!found.space.empty()) statement.session.position.space = found.space;
}

}  // namespace bergy::exec
