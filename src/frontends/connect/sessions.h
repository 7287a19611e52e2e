#pragma once

#include "frontends/connect/session.h"

namespace bergy::connect {

// The server's sessions, by the ids that their clients give them. Thread-safe.
class Sessions {
 public:
  // `settings` are what each starts with. Throws if a session could not.
  Sessions(std::optional<std::string> warehouse, const Properties& settings);

  // Null if there is none yet, unless it `creates`. Throws if it has ended, or is not the one that
  // the client has seen.
  std::shared_ptr<ClientSession> Find(const std::string& id, const std::string& seen_id,
                                      bool creates);

  void Release(const std::string& id);

  // Ends the operations and the sessions that their clients have left.
  void Sweep();

  // Ends all, and waits a little for their work to clean up.
  void Close();

 private:
  std::vector<std::shared_ptr<ClientSession>> All();

  ConnectOptions options_;
  Properties settings_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<ClientSession>> open_;
  std::set<std::string> ended_;
  std::deque<std::string> end_order_;
  bool is_closed_ = false;
};

}  // namespace bergy::connect
