#include "iceberg/catalog/rest/rest_access.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/io/storage.h"

namespace bergy::rest {
namespace {

constexpr Route kLoadCredentials{"GET", "namespaces/{namespace}/tables/{table}/credentials"};
constexpr const char* kPlanning = "scan-planning-mode";
constexpr size_t kMostTables = 256;

// The table's config is for every location, and a storage credential adds to it.
std::vector<Credential> Vended(Properties config, std::vector<Credential> credentials) {
  std::erase_if(config, [](const auto& entry) { return !IsStorageProperty(entry.first); });
  for (Credential& credential : credentials) credential.config.insert(config.begin(), config.end());
  if (!config.empty() && std::ranges::count(credentials, "", &Credential::prefix) == 0) {
    credentials.push_back({"", std::move(config)});
  }
  return credentials;
}

std::vector<StorageCredential> ForStorage(const std::vector<Credential>& vended) {
  std::vector<StorageCredential> result;
  result.reserve(vended.size());
  for (const auto& [prefix, config] : vended) result.push_back({prefix, config});
  return result;
}

std::vector<Credential> Renew(Client& client, const TableName& table, const Properties& config,
                              bool had_credentials) {
  const std::string action = "renew the storage credentials of table " + table.name;
  if (had_credentials && client.Offers(kLoadCredentials)) {
    const Reply reply = client.Send({kLoadCredentials, table, "", {}, FirstOf(config, {"token"})});
    return Vended(config, client.Read<Credentials>(reply, action).items);
  }
  const auto loaded = client.Read<LoadedTable>(client.Send({kLoadTable, table}), action);
  return Vended(loaded.config, loaded.credentials);
}

}  // namespace

AccessCache::AccessCache(std::shared_ptr<Client> client, const std::shared_ptr<FileIO>& host_io,
                         std::function<void()> check_cancelled)
    : client_(std::move(client)),
      check_cancelled_(std::move(check_cancelled)),
      has_host_io_(host_io),
      own_io_(host_io ? host_io
                      : OpenStorage(client_->properties(), {}, nullptr, check_cancelled_)) {}

Access AccessCache::Note(const TableName& table, const LoadedTable& loaded) {
  const std::string planning = FirstOf(loaded.config, {kPlanning});
  if (Lower(planning.empty() ? FirstOf(client_->properties(), {kPlanning}) : planning) ==
      "server") {
    throw Unsupported("its server must plan its scans, which is not supported");
  }
  std::vector<Credential> vended = Vended(loaded.config, loaded.credentials);
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kMostTables && !entries_.contains(table)) entries_.clear();
  Entry& entry = entries_[table];
  entry.access.token = FirstOf(loaded.config, {"token"});
  // A FileIO has connections and a cache, so it is kept while it can be.
  if (entry.access.io && entry.vended == vended) return entry.access;
  const auto renew = [client = client_, table, config = loaded.config,
                      had_credentials = !loaded.credentials.empty()] {
    return ForStorage(Renew(*client, table, config, had_credentials));
  };
  entry.access.io =
      vended.empty() || has_host_io_
          ? own_io_
          : OpenStorage(client_->properties(), ForStorage(vended), renew, check_cancelled_);
  entry.vended = std::move(vended);
  return entry.access;
}

Access AccessCache::Find(const TableName& table) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(table);
  return found == entries_.end() ? Access{} : found->second.access;
}

}  // namespace bergy::rest
