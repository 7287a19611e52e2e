#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/catalog/rest/rest_client.h"

namespace bergy::rest {

// A REST catalog's calls on namespaces, and what those on tables and views share with them.
class RestNamespaces : public Catalog {
 public:
  const std::string& name() const override { return name_; }

  std::vector<Namespace> ListNamespaces(const Namespace& parent) override;
  std::optional<Properties> LoadNamespace(const Namespace& space) override;
  void CreateNamespace(const Namespace& space, const Properties& properties) override;
  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override;
  void DropNamespace(const Namespace& space) override;
  std::string NamespaceLocation(const Namespace& space) override;

 protected:
  RestNamespaces(std::string name, const Properties& properties,
                 const std::function<void()>& check_cancelled)
      : name_(std::move(name)),
        client_(std::make_shared<Client>(name_, properties, check_cancelled)) {}

  Client& client() const { return *client_; }
  const std::shared_ptr<Client>& shared_client() const { return client_; }

  std::string Spell(const TableName& name, const std::string& noun = "table") const;
  std::string Spell(const Namespace& space) const;
  static Error Missing(const std::string& what);
  static Error Taken(const std::string& what);
  void RequireSpellable(const Namespace& space) const;

  // Java's server makes a table's folder of its names as they are.
  void RequireNewName(const Namespace& space, const std::string& table = "") const;

  void SettleDrop(const Reply& reply, const std::string& what,
                  const std::function<bool()>& is_gone);

  // Some servers say that in place of 204.
  static bool IsBareSuccess(const Reply& reply);

  template <typename Page>
  decltype(Page::items) ListAll(Call call, const std::string& action) {
    if (const auto size = client_->settings().page_size)
      call.query["pageSize"] = std::to_string(*size);
    decltype(Page::items) items;
    std::set<std::string> tokens;
    for (std::string token; tokens.insert(token).second;) {
      call.query["pageToken"] = token;
      const Reply reply = client_->Send(call);
      // Only a namespace can be missing.
      const bool is_root = call.target.space.empty() && !call.query.contains("parent");
      if (reply.Is(404) && token.empty() && !is_root) return items;
      Page page = client_->Read<Page>(reply, action);
      std::ranges::move(page.items, std::back_inserter(items));
      // The empty token is that of the first page.
      token = page.next_token.value_or("");
      if (token.empty()) return items;
    }
    throw Corrupt("cannot {}: the server's pages go round in a circle", action);
  }

 private:
  Error NotEmpty(const Namespace& space) const;
  bool HasChildren(const Namespace& space);
  bool Holds(const Namespace& space, const Properties& set, const std::vector<std::string>& gone);

  const std::string name_;
  const std::shared_ptr<Client> client_;
};

}  // namespace bergy::rest
