#include "frontends/rest/access.h"

#include <algorithm>

#include "base/access.h"
#include "base/text.h"

namespace bergy::server {
namespace {

std::string WithoutPort(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                               : host.substr(0, host.find(':'));
}

}  // namespace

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
