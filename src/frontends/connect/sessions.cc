#include "frontends/connect/sessions.h"

#include <thread>

#include "iceberg/io/storage.h"

namespace bergy::connect {
namespace {

constexpr size_t kMostSessions = 1'000;
constexpr size_t kMostEndedIds = 100'000;
constexpr auto kLongestIdle = std::chrono::hours(24);
constexpr auto kTimeToClose = std::chrono::seconds(5);

}  // namespace

// A client can read back its session's settings, so those that may hold secrets are kept apart.
Sessions::Sessions(std::optional<std::string> warehouse, const Properties& settings) {
  options_.warehouse = std::move(warehouse);
  for (const auto& [key, value] : settings)
    (IsCatalogOption(key) || IsStorageProperty(key) ? options_.properties : settings_)[key] = value;
  const ClientSession trial("", options_, settings_);
}

std::shared_ptr<ClientSession> Sessions::Find(const std::string& id, const std::string& seen_id,
                                              bool creates) {
  constexpr size_t kLongestId = 200;
  if (id.empty() || id.size() > kLongestId)
    throw Invalid("a session's id must be a UUID").As("INVALID_HANDLE.FORMAT");
  const std::scoped_lock lock(mutex_);
  if (is_closed_ || ended_.contains(id)) throw ClosedSession();
  auto found = open_.find(id);
  if (!seen_id.empty() && (found == open_.end() || found->second->server_id != seen_id)) {
    throw Invalid("the server has been restarted, and the session is gone")
        .As("INVALID_HANDLE.SESSION_CHANGED");
  }
  if (found == open_.end()) {
    if (!creates) return nullptr;
    if (open_.size() == kMostSessions)
      throw Error(ErrorCode::kForbidden, "the server has {} sessions already", kMostSessions);
    found = open_.emplace(id, std::make_shared<ClientSession>(id, options_, settings_)).first;
  }
  found->second->Touch();
  return found->second;
}

void Sessions::Release(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto entry = open_.extract(id);
  if (!entry) return;
  ended_.insert(end_order_.emplace_back(id));
  for (; end_order_.size() > kMostEndedIds; end_order_.pop_front())
    ended_.erase(end_order_.front());
  lock.unlock();
  entry.mapped()->Close();
}

std::vector<std::shared_ptr<ClientSession>> Sessions::All() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<ClientSession>> all;
  for (const auto& [id, session] : open_) all.push_back(session);
  return all;
}

void Sessions::Sweep() {
  for (const auto& session : All()) {
    session->ReleaseAbandoned();
    if (session->idle_time() > kLongestIdle) Release(session->id);
  }
}

void Sessions::Close() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  const std::vector<std::shared_ptr<ClientSession>> all = All();
  for (const auto& session : all) Release(session->id);
  const auto deadline = std::chrono::steady_clock::now() + kTimeToClose;
  for (const auto& session : all) {
    while (session.use_count() > 1 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace bergy::connect
