#include "base/access.h"

#include <arpa/inet.h>

#include "base/text.h"

namespace bergy {
namespace {

// The time that it takes says nothing of how much of the secret was guessed.
bool IsSecret(std::string_view given, std::string_view secret) {
  size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<uint8_t>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

bool IsLoopback(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return EqualsIgnoreCase(host, "localhost");
}

bool Bears(std::string_view authorization, const std::string& token) {
  constexpr std::string_view kScheme = "bearer ";
  return EqualsIgnoreCase(authorization.substr(0, kScheme.size()), kScheme) &&
         IsSecret(Trim(authorization.substr(kScheme.size())), token);
}

}  // namespace bergy
