#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "frontends/api/client.h"
#include "frontends/connect/decode/decoder.h"
#include "frontends/connect/faults.h"
#include "frontends/connect/transport/operation.h"

namespace bergy::connect {

// What a statement has left to be read.
struct Results {
  struct Metrics {
    std::string name;
    plan::FrameId frame{};
    std::shared_ptr<const api::Rows> row;
  };

  std::shared_ptr<const api::Rows> rows;  // may be null
  std::vector<Metrics> metrics;
};

// One client's session. Its statements take turns, and their results are read side by side.
// Thread-safe.
class ClientSession {
 public:
  ClientSession(std::string client_id, const ConnectOptions& options, const Properties& settings);

  // Runs `work` as a statement, and again if its commit conflicts. `operation` may be null.
  Results Run(const std::shared_ptr<Operation>& operation, Texts& texts,
              const std::function<void(Decoder&)>& work);

  // For work that needs no statement.
  void Use(const std::function<void(exec::SessionState&, Holdings&)>& work);

  Artifacts& artifacts() { return holdings_.artifacts; }

  // Returns false, and adds nothing, if the id is in use. Throws if it has been used before.
  bool Add(const std::string& operation_id, const std::shared_ptr<Operation>& operation,
           std::set<std::string> tags);

  // Null if there never was one. Throws if it is gone.
  std::shared_ptr<Operation> Find(const std::string& operation_id);

  // Gives the ids of those that were running.
  using Choice = std::function<bool(const std::string& id, const std::set<std::string>& tags)>;
  std::vector<std::string> Interrupt(const Choice& is_chosen);

  // Ends an operation for good, all of them, or those that nobody reads.
  void Release(const std::string& operation_id);
  void Close();
  void ReleaseAbandoned();

  // When it was last asked for anything, or had an operation.
  void Touch();
  std::chrono::steady_clock::duration idle_time() const;

  // Keeps the whole of an error for a while, if a status has no room for it.
  Fault FaultOf(const Thrown& error);
  std::optional<Thrown> TakeError(const std::string& error_id);

  template <typename Reply>
  Reply Stamped(Reply reply = {}) const {
    reply.set_session_id(id);
    reply.set_server_side_session_id(server_id);
    return reply;
  }

  const std::string id;
  const std::string server_id;

 private:
  struct Tagged {
    std::shared_ptr<Operation> operation;
    std::set<std::string> tags;
  };

  void RequireUnused(const std::string& operation_id) const;
  bool Stop(Operation& operation);
  void ReleaseIf(const std::function<bool(const std::string&, Operation&)>& is_chosen);

  std::timed_mutex turn_;  // for these two
  api::Client client_;
  Holdings holdings_;

  mutable std::mutex mutex_;            // for the rest
  const Operation* running_ = nullptr;  // whose statement has the turn
  std::map<std::string, Tagged> operations_;
  std::set<std::string> released_;
  std::deque<std::string> release_order_;
  std::deque<std::pair<std::string, Thrown>> errors_;
  bool is_closed_ = false;
  std::chrono::steady_clock::time_point last_use_ = std::chrono::steady_clock::now();
};

Error ClosedSession();

}  // namespace bergy::connect
