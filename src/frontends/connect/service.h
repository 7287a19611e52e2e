#pragma once

#include "frontends/connect/sessions.h"

namespace bergy::connect {

// Answers one call of Spark Connect's service, and throws nothing.
void Serve(Sessions& sessions, const std::shared_ptr<Call>& call);

}  // namespace bergy::connect
