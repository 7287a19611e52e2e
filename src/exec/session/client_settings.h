#pragma once

#include <optional>
#include <string>

#include "exec/session/statement.h"

// The settings that only a session of Spark's clients has.
namespace bergy::exec {

// Returns a warning, which may be empty, or nothing if the key is none of them.
std::optional<std::string> ApplyClientSetting(SessionState& session, const std::string& key,
                                              const std::string& value);

// What the client gave, or else Spark's default if clients ask for it.
std::optional<std::string> ClientSettingOf(const SessionState& session, const std::string& key);

}  // namespace bergy::exec
