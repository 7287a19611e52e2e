#pragma once

#include <string>

#include "base/access.h"
#include "frontends/rest/exchange.h"

// Who may use the server.
namespace bergy::server {

// Throws kInvalid unless a server with this token, which may be empty, may listen on `host`.
void CheckExposure(const std::string& host, const std::string& token);

// Throws a Refusal for a request that lacks the token, or that a web page could have made. It looks
// at no body.
void Admit(const Request& request, const std::string& token);

}  // namespace bergy::server
