#include "iceberg/catalog/rest/rest_namespaces.h"

#include <ranges>

#include "base/text.h"

namespace bergy::rest {
namespace {

constexpr Route kListNamespaces{"GET", "namespaces"};
constexpr Route kCreateNamespace{"POST", "namespaces"};
constexpr Route kLoadNamespace{"GET", "namespaces/{namespace}"};
constexpr Route kDropNamespace{"DELETE", "namespaces/{namespace}"};
constexpr Route kUpdateNamespace{"POST", "namespaces/{namespace}/properties"};

}  // namespace

std::vector<Namespace> RestNamespaces::ListNamespaces(const Namespace& parent) {
  Call call{kListNamespaces};
  if (!parent.empty()) {
    if (!client_->CanSpell(parent)) return {};
    call.query["parent"] = Join(parent, client_->settings().separator);
  }
  std::set<Namespace> children;
  for (Namespace& space : ListAll<NamespacePage>(call, "list " + FullName(*this, parent))) {
    // A server with only one level may pass over `parent`, and CASCADE must not drop the others.
    if (space.size() > parent.size() && std::equal(parent.begin(), parent.end(), space.begin())) {
      space.resize(parent.size() + 1);
      children.insert(std::move(space));
    }
  }
  return {children.begin(), children.end()};
}

std::optional<Properties> RestNamespaces::LoadNamespace(const Namespace& space) {
  if (!client_->CanSpell(space)) return std::nullopt;
  const Reply reply = client_->Send({kLoadNamespace, {space}});
  if (reply.Is(404)) return std::nullopt;
  return client_->Read<NamespaceInfo>(reply, "load " + Spell(space)).properties;
}

void RestNamespaces::CreateNamespace(const Namespace& space, const Properties& properties) {
  RequireNewName(space);
  Reply reply = client_->Send({kCreateNamespace, {}, Encode(NamespaceInfo{space, properties})});
  if (reply.Is(409)) throw Taken(Spell(space));
  const auto made = Client::Proof<NamespaceInfo>(reply, [&](const NamespaceInfo& info) {
    return std::ranges::equal(info.space, space, EqualsIgnoreCase);
  });
  client_->Settle(reply, "create " + Spell(space), [&] { return Holds(space, properties, {}); });
  // The spec lets a server pass over properties, and not every reply repeats them.
  const auto has_keys = [&](const Properties& stored) {
    return std::ranges::includes(stored | std::views::keys, properties | std::views::keys);
  };
  if (!made || has_keys(made->properties) || has_keys(LoadNamespace(space).value_or(Properties{})))
    return;
  throw Unsupported("{} was created, but the server did not keep its properties", Spell(space));
}

void RestNamespaces::UpdateNamespace(const Namespace& space, const Properties& set,
                                     const std::vector<std::string>& remove) {
  // The spec refuses a key that is in both, or that is removed twice.
  std::set<std::string> gone(remove.begin(), remove.end());
  for (const auto& [key, value] : set) gone.erase(key);
  const NamespaceChange change{set, {gone.begin(), gone.end()}};
  Reply reply = client_->Send({kUpdateNamespace, TableName{space}, Encode(change)});
  if (reply.Is(404)) throw Missing(Spell(space));
  Client::Proof<NamespaceChanged>(reply, [&](const NamespaceChanged& result) {
    return result.updated.size() >= set.size() &&
           result.removed.size() + result.missing.size() >= gone.size();
  });
  client_->Settle(reply, "alter " + Spell(space), [&] { return Holds(space, set, change.remove); });
}

void RestNamespaces::DropNamespace(const Namespace& space) {
  // Not every server counts namespaces among what one holds.
  if (client_->Offers(kListNamespaces) && HasChildren(space)) throw NotEmpty(space);
  const Reply reply = client_->SendFor204({kDropNamespace, {space}});
  if (reply.Is(404)) throw Missing(Spell(space));
  if (reply.Is(409) || reply.type == "NamespaceNotEmptyException") throw NotEmpty(space);
  SettleDrop(reply, Spell(space), [&] { return !LoadNamespace(space); });
}

std::string RestNamespaces::NamespaceLocation(const Namespace& space) {
  return FirstOf(LoadNamespace(space).value_or(Properties{}), {"location"});
}

std::string RestNamespaces::Spell(const TableName& name, const std::string& noun) const {
  return noun + ' ' + FullName(*this, name);
}

std::string RestNamespaces::Spell(const Namespace& space) const {
  return "namespace " + FullName(*this, space);
}

Error RestNamespaces::Missing(const std::string& what) {
  return NotFound("{} does not exist", what);
}

Error RestNamespaces::Taken(const std::string& what) {
  return {ErrorCode::kAlreadyExists, "{} already exists", what};
}

void RestNamespaces::RequireSpellable(const Namespace& space) const {
  if (client_->CanSpell(space)) return;
  throw Invalid("{} cannot be named in a URL: a level is empty, . or .., or holds the separator {}",
                Spell(space), JsonString(client_->settings().separator));
}

void RestNamespaces::RequireNewName(const Namespace& space, const std::string& table) const {
  RequireSpellable(space);
  const std::string path = fmt::format("/{}/{}/", Join(space, "/"), table);
  if (path.find("/../") == std::string::npos && path.find("/./") == std::string::npos) return;
  throw Invalid("{} cannot be named so: the server could take . or .. for a folder",
                table.empty() ? Spell(space) : Spell(TableName{space, table}));
}

void RestNamespaces::SettleDrop(const Reply& reply, const std::string& what,
                                const std::function<bool()>& is_gone) {
  client_->Settle(reply, "drop " + what, [&] {
    try {
      return is_gone();
    } catch (const Error& error) {
      // The right to see a thing may have gone with it.
      if (error.code() != ErrorCode::kForbidden || !IsBareSuccess(reply)) throw;
      return true;
    }
  });
}

bool RestNamespaces::IsBareSuccess(const Reply& reply) {
  return reply.status == 200 && (reply.body.starts_with("200 OK") ||
                                 reply.body.find_first_not_of("{} \r\n") == std::string::npos);
}

Error RestNamespaces::NotEmpty(const Namespace& space) const {
  return Invalid("{} is not empty", Spell(space));
}

bool RestNamespaces::HasChildren(const Namespace& space) {
  try {
    return !ListNamespaces(space).empty();
  } catch (const Error& error) {
    // That is how a server with only one level refuses the question.
    if (error.code() != ErrorCode::kInvalid && error.code() != ErrorCode::kUnsupported) throw;
    return false;
  }
}

bool RestNamespaces::Holds(const Namespace& space, const Properties& set,
                           const std::vector<std::string>& gone) {
  const std::optional<Properties> now = LoadNamespace(space);
  return now && std::ranges::includes(*now, set) &&
         std::ranges::none_of(gone, [&](const std::string& key) { return now->contains(key); });
}

}  // namespace bergy::rest
