#include "frontends/rest/service.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "frontends/rest/routes.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/codec/json.h"
#include "iceberg/io/location.h"

namespace bergy::server {
namespace {

// Less than ParseJson allows, since metadata and replies put levels of their own around a schema.
constexpr int kDeepestNesting = 200;

constexpr char kLevelSeparator = '\x1F';

struct Route {
  std::string_view method;
  std::string_view path;  // after /v1/
  Reply (*handler)(const Call&);
  bool writes = false;
};

Reply GetConfig(const Call& call);

constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "config", GetConfig},
    {"GET", "namespaces", ListNamespaces},
    {"POST", "namespaces", CreateNamespace, true},
    {"GET", "namespaces/{namespace}", LoadNamespace},
    {"HEAD", "namespaces/{namespace}", NamespaceExists},
    {"DELETE", "namespaces/{namespace}", DropNamespace, true},
    {"POST", "namespaces/{namespace}/properties", UpdateNamespace, true},
    {"GET", "namespaces/{namespace}/tables", ListTables},
    {"POST", "namespaces/{namespace}/tables", CreateTable, true},
    {"POST", "namespaces/{namespace}/register", RegisterTable, true},
    {"GET", "namespaces/{namespace}/tables/{table}", GetTable},
    {"HEAD", "namespaces/{namespace}/tables/{table}", TableExists},
    {"POST", "namespaces/{namespace}/tables/{table}", UpdateTable, true},
    {"DELETE", "namespaces/{namespace}/tables/{table}", DropTable, true},
    {"POST", "namespaces/{namespace}/tables/{table}/metrics", ReportMetrics},
    {"POST", "tables/rename", RenameTable, true},
    {"POST", "transactions/commit", CommitTransaction, true},
    {"GET", "namespaces/{namespace}/views", ListViews},
    {"POST", "namespaces/{namespace}/views", CreateView, true},
    {"POST", "namespaces/{namespace}/register-view", RegisterView, true},
    {"GET", "namespaces/{namespace}/views/{view}", GetView},
    {"HEAD", "namespaces/{namespace}/views/{view}", ViewExists},
    {"POST", "namespaces/{namespace}/views/{view}", UpdateView, true},
    {"DELETE", "namespaces/{namespace}/views/{view}", DropView, true},
    {"POST", "views/rename", RenameView, true},
});

Reply GetConfig(const Call& call) {
  const std::string wanted = Lookup(call.request.query, "warehouse").value_or("");
  const std::string& name = call.catalog.name();
  const std::string folder = NormalForm(call.service.warehouse);
  if (!wanted.empty() && wanted != name && NormalForm(wanted) != folder &&
      NormalForm(wanted) != JoinPath(folder, FolderName(name))) {
    throw Refusal(404, "NoSuchWarehouseException",
                  "there is no such warehouse here: ask for {}, or for none", name);
  }
  rest::Config config;
  for (const Route& route : kRoutes) {
    if (route.handler == GetConfig || (route.writes && call.service.read_only)) continue;
    config.endpoints.push_back(fmt::format("{} /v1/{{prefix}}/{}", route.method, route.path));
  }
  return Ok(config);
}

// The names in `path`, if it is the route's.
std::optional<TableName> Match(const Route& route, const std::string& path) {
  const std::vector<std::string> segments = Split(path, '/');
  const std::vector<std::string> pattern = Split("/v1/" + std::string(route.path), '/');
  const auto fits = [](const std::string& segment, const std::string& part) {
    return part.starts_with('{') ? !segment.empty() : segment == part;
  };
  if (!std::ranges::equal(segments, pattern, fits)) return std::nullopt;
  TableName name;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == "{namespace}") name.space = ParseNamespace(Unescape(segments[i]));
    if (pattern[i] != "{table}" && pattern[i] != "{view}") continue;
    name.name = Unescape(segments[i]);
    ValidateName(name);
  }
  return name;
}

int Depth(const Json& json) {
  if (!json.is_structured()) return 0;
  int deepest = 0;
  for (const Json& part : json) deepest = std::max(deepest, Depth(part));
  return deepest + 1;
}

void ValidateText(const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos) {
    throw Invalid("a name cannot be empty, or hold a NUL byte");
  }
  Dump(name);
}

std::string LocalFolder(const std::string& warehouse) {
  return CatalogRegistry(warehouse, {}, LocalFileIO()).warehouse();
}

}  // namespace

Service::Service(const std::string& folder, const std::string& catalog_name, bool is_read_only)
    : warehouse(LocalFolder(folder)),
      confinement(warehouse),
      catalog(CatalogRegistry(warehouse, {}, confinement.OpenStorage()).Embedded(catalog_name)),
      read_only(is_read_only) {}

Reply Answer(Service& service, const Request& request) {
  bool path_is_known = false;
  for (const Route& route : kRoutes) {
    const std::optional<TableName> name = Match(route, request.path);
    path_is_known = path_is_known || name;
    if (!name || route.method != request.method) continue;
    if (route.writes && service.read_only) {
      throw Refusal(403, kForbidden, "this catalog is served read-only");
    }
    if (request.method == "POST" &&
        BlamingClient([&] { return Depth(ParseJson(request.body)); }) > kDeepestNesting) {
      throw Invalid("JSON nests deeper than {}", kDeepestNesting);
    }
    return route.handler({service, *service.catalog, request, *name});
  }
  throw Refusal(path_is_known ? 405 : 404, "UnsupportedOperationException",
                "{} {} is not supported", request.method, request.path);
}

void ValidateName(const Namespace& space) {
  if (space.empty()) throw Invalid("a namespace needs at least one level");
  for (const std::string& level : space) {
    ValidateText(level);
    if (level.find(kLevelSeparator) != std::string::npos) {
      throw Invalid("a level of a namespace cannot hold the unit separator");
    }
  }
}

void ValidateName(const TableName& table) {
  ValidateName(table.space);
  ValidateText(table.name);
}

Namespace ParseNamespace(const std::string& text) {
  Namespace space = Split(text, kLevelSeparator);
  ValidateName(space);
  return space;
}

}  // namespace bergy::server
