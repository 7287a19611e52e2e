#include <algorithm>
#include <set>

#include "base/text.h"
#include "frontends/rest/routes.h"

namespace bergy::server {
namespace {

constexpr int64_t kPageSize = 1000;

// Cuts `names` down to the page that was asked for, and returns the token of the next. A token
// holds the last name given, so no name is missed or repeated when others come and go.
std::optional<std::string> TakePage(const Request& request, std::vector<std::string>& names) {
  std::ranges::sort(names);
  const std::optional<std::string> asked = Lookup(request.query, "pageSize");
  const int64_t size = asked ? ParseInteger(*asked).value_or(0) : kPageSize;
  if (size < 1) throw Invalid("pageSize must be a positive integer");
  const std::optional<std::string> token = Lookup(request.query, "pageToken");
  if (!token) return std::nullopt;
  const std::optional<std::string> last = FromHex(*token);
  if (!last) throw Invalid("the pageToken is not one that this server gave");
  names.erase(names.begin(), std::ranges::upper_bound(names, *last));
  if (std::ssize(names) <= size) return std::nullopt;
  names.resize(size);
  return ToHex(names.back());
}

// As Java's catalogs do, it tells where new tables go.
Reply Described(Catalog& catalog, const Namespace& space) {
  Properties properties = RequireNamespace(catalog, space);
  properties.try_emplace("location", catalog.NamespaceLocation(space));
  return Ok(rest::NamespaceInfo{space, std::move(properties)});
}

Reply Listed(const Call& call, std::vector<std::string> names) {
  RequireNamespace(call.catalog, call.name.space);
  rest::TablePage page{{}, TakePage(call.request, names)};
  for (const std::string& name : names) page.items.push_back({call.name.space, name});
  return Ok(page);
}

}  // namespace

Properties RequireNamespace(Catalog& catalog, const Namespace& space) {
  // The catalog joins levels with dots, so it would take such a level for two.
  const bool has_dot = std::ranges::any_of(
      space, [](const std::string& level) { return level.find('.') != std::string::npos; });
  if (const auto properties = has_dot ? std::nullopt : catalog.LoadNamespace(space)) {
    return *properties;
  }
  throw Refusal(404, "NoSuchNamespaceException", "namespace {} does not exist",
                FullName(catalog, space));
}

Reply ListNamespaces(const Call& call) {
  Namespace parent;
  if (const std::string text = Lookup(call.request.query, "parent").value_or(""); !text.empty()) {
    parent = ParseNamespace(text);
    RequireNamespace(call.catalog, parent);
  }
  std::vector<std::string> names;
  for (const Namespace& child : call.catalog.ListNamespaces(parent)) names.push_back(child.back());
  rest::NamespacePage page{{}, TakePage(call.request, names)};
  for (const std::string& name : names) page.items.emplace_back(parent).push_back(name);
  return Ok(page);
}

Reply CreateNamespace(const Call& call) {
  const auto info = BodyOf<rest::NamespaceInfo>(call);
  ValidateName(info.space);
  call.service.confinement.Require(info.properties);
  call.catalog.CreateNamespace(info.space, info.properties);
  return Described(call.catalog, info.space);
}

Reply LoadNamespace(const Call& call) { return Described(call.catalog, call.name.space); }

Reply NamespaceExists(const Call& call) {
  RequireNamespace(call.catalog, call.name.space);
  return {};
}

Reply DropNamespace(const Call& call) {
  const Namespace& space = call.name.space;
  RequireNamespace(call.catalog, space);
  try {
    call.catalog.DropNamespace(space);
  } catch (const Error& error) {
    RequireNamespace(call.catalog, space);
    if (error.code() != ErrorCode::kInvalid) throw;
    throw Refusal(409, "NamespaceNotEmptyException", "{}", error.what());
  }
  return {};
}

Reply UpdateNamespace(const Call& call) {
  const auto change = BodyOf<rest::NamespaceChange>(call);
  const Properties before = RequireNamespace(call.catalog, call.name.space);
  rest::NamespaceChanged result;
  for (const auto& [key, value] : change.set) result.updated.push_back(key);
  for (const std::string& key : std::set(change.remove.begin(), change.remove.end())) {
    if (change.set.contains(key)) {
      throw Refusal(422, "UnprocessableEntityException", "property {} is both set and removed",
                    key);
    }
    (before.contains(key) ? result.removed : result.missing).push_back(key);
  }
  call.service.confinement.Require(change.set);
  call.catalog.UpdateNamespace(call.name.space, change.set, change.remove);
  return Ok(result);
}

Reply ListTables(const Call& call) {
  return Listed(call, call.catalog.ListTables(call.name.space));
}

Reply ListViews(const Call& call) {
  return Listed(call, ViewsOf(call.catalog).ListViews(call.name.space));
}

}  // namespace bergy::server
