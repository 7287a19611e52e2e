#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "frontends/rest/exchange.h"

namespace bergy::server {

struct ListenOptions {
  std::string host;
  uint16_t port = 0;  // 0 picks a free one
  std::string token;  // may be empty on loopback
  std::function<Reply(const Request&)> answer;
  std::function<void(const std::string& url)> on_listening;
  std::function<void(const std::string& line)> log;  // one thread calls it at a time
};

// Answers the requests that Admit lets in, until `stop` is set and those under way are done.
void Listen(const ListenOptions& options, const std::atomic<bool>& stop);

}  // namespace bergy::server
