#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "iceberg/catalog/rest/rest_messages.h"
#include "iceberg/catalog/rest/rest_settings.h"
#include "iceberg/io/http.h"

namespace bergy::rest {

// As the server advertises it, after "/v1/{prefix}/".
struct Route {
  const char* method;
  const char* path;
};

struct Call {
  Route route;
  TableName target;  // fills the path's {namespace}, and {table} or {view}
  std::string body;
  Properties query;
  std::string token;  // the table's own, which is tried before the catalog's
  bool harmless = std::string_view(route.method) == "GET";
};

struct Reply : HttpReply {
  std::string type;  // of the server's error, such as NoSuchTableException

  // Nothing in it speaks of a failure. That does not yet prove that a change was made.
  bool ok() const { return status / 100 == 2 && failure.empty(); }

  // The server has said that this is so, and has done nothing.
  bool Is(int refusal) const { return status == refusal && !in_doubt; }

  void Doubt(const std::string& flaw) {
    in_doubt = true;
    failure = fmt::format("the server answered {}, but {}", status, flaw);
  }
};

// A session with one server: its configuration, its routes and the way to log in. Thread-safe.
class Client {
 public:
  // Fetches the configuration. `name` is the catalog's, for messages.
  Client(std::string name, const Properties& properties,
         const std::function<void()>& check_cancelled);

  // The server's overrides, else the user's properties, else the server's defaults.
  const Properties& properties() const { return properties_; }
  const Settings& settings() const { return settings_; }

  bool Offers(const Route& route) const;

  // Whether the name can be put in a path and still mean the same.
  bool CanSpell(const Namespace& space) const;
  static bool CanSpell(const std::string& name);

  // Unless the reply is ok, its `failure` says why, and holds no secret. Throws only if nothing was
  // carried out: for a route that is not offered, a name that cannot be spelled, or a failed login.
  Reply Send(const Call& call);

  // What to throw for a reply that is not ok. `action` is such as "load table a.b.c".
  Error Failed(const Reply& reply, const std::string& action) const;

  // The message in a reply, or else one of those errors.
  template <typename Message>
  Message Read(const Reply& reply, const std::string& action) const {
    if (!reply.ok()) throw Failed(reply, action);
    return Within(fmt::format("cannot {}: in the server's reply", action),
                  [&] { return Decode<Message>(reply.body); });
  }

  // The message by which a reply to a change proves that it was made, if `shows` accepts it.
  // Otherwise a reply that was ok is put in doubt.
  template <typename Message, typename Shows>
  static std::optional<Message> Proof(Reply& reply, const Shows& shows) {
    std::string flaw = "its reply does not show the change";
    try {
      if (!reply.ok()) return std::nullopt;
      Message message = Decode<Message>(reply.body);
      if (reply.status != 202 && shows(message)) return message;
    } catch (const Error& error) {
      flaw = fmt::format("in its reply: {}", error.what());
    }
    reply.Doubt(flaw);
    return std::nullopt;
  }

  // Sends a change whose proof is the status 204. Any other reply that is ok is put in doubt.
  Reply SendFor204(const Call& call);

  // Returns if the change was made, which `is_done` is asked when the reply leaves it in doubt.
  void Settle(const Reply& reply, const std::string& action,
              const std::function<bool()>& is_done) const;

 private:
  void Configure(Properties properties, const std::function<void()>& check_cancelled);
  std::string Url(const Call& call) const;
  Reply Exchange(HttpRequest request, const std::string& table_token);
  std::string Authorization(const std::string& refused);
  void FetchToken(const Grant& grant);
  Reply Explained(HttpReply reply, const HttpRequest& request) const;

  const std::string name_;
  Properties properties_;
  Settings settings_;
  std::set<std::string> endpoints_;  // empty if the server has the spec's default ones
  std::unique_ptr<Http> http_;

  std::mutex login_mutex_;
  std::string authorization_;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace bergy::rest
