#include "frontends/rest/access.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"

namespace bergy::server {
namespace {

// The time that it takes says nothing of how much of the secret was guessed.
bool IsSecret(std::string_view given, std::string_view secret) {
  size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<uint8_t>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

bool Bears(std::string_view authorization, const std::string& token) {
  constexpr std::string_view kScheme = "bearer ";
  return EqualsIgnoreCase(authorization.substr(0, kScheme.size()), kScheme) &&
         IsSecret(Trim(authorization.substr(kScheme.size())), token);
}

std::string WithoutPort(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                               : host.substr(0, host.find(':'));
}

}  // namespace

bool IsLoopback(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  if (in6_addr v6{}; inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return EqualsIgnoreCase(host, "localhost");
}

void CheckExposure(const std::string& host, const std::string& token) {
  if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    throw Invalid("the token must be printable ASCII, with no spaces");
  }
  if (token.empty() && !IsLoopback(host)) {
    throw Invalid("{} is not a loopback address, so listening on it needs a token", host)
        .WithHint("set BERGY_TOKEN to a long random secret, and give that to the clients");
  }
}

void Admit(const Request& request, const std::string& token) {
  const auto header = [&](const char* name) { return Lookup(request.headers, name); };
  // The site is "none" for an address that the user typed.
  if (header("origin") || header("sec-fetch-site").value_or("none") != "none") {
    throw Refusal(403, kForbidden, "web pages may not use this catalog");
  }
  if (token.empty()) {
    // A page can have its own name lead to loopback, and then its GET has neither header.
    if (!IsLoopback(WithoutPort(header("host").value_or("")))) {
      throw Refusal(403, kForbidden,
                    "a server with no token answers only to localhost and loopback addresses");
    }
  } else if (!Bears(header("authorization").value_or(""), token)) {
    throw Refusal(401, "NotAuthorizedException", "the bearer token is missing or wrong");
  }
  const std::string type = header("content-type").value_or("");
  if (request.method == "POST" &&
      !EqualsIgnoreCase(Trim(type.substr(0, type.find(';'))), "application/json")) {
    throw Refusal(415, kBadRequest, "the content type must be application/json");
  }
}

}  // namespace bergy::server
