#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace bergy::server {

struct Address {
  std::string host;  // in digits
  int port = 0;
};

// The user whose process on this machine has a TCP socket open at `own`, connected to `peer`. A
// peer's port of 0 asks for a socket that listens. Nothing if there is none, or the system will not
// say.
std::optional<uid_t> SocketOwner(const Address& own, const Address& peer);

}  // namespace bergy::server
