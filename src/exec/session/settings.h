#pragma once

#include <optional>
#include <string>

#include "exec/session/statement.h"

// A session of Spark's clients also takes catalogs, a program's own keys, and more of Spark's.
namespace bergy::exec {

// Returns a warning, or nothing. Throws kUnsupported for one that Bergy does not behave by.
std::string ApplySetting(SessionState& session, const std::string& key, const std::string& value);

// Nothing if it has no value.
std::optional<std::string> SettingOf(SessionState& session, const std::string& key);

// Bergy's own, and those that a client has given.
Properties AllSettings(SessionState& session);

void ResetSetting(SessionState& session, const std::string& key);

}  // namespace bergy::exec
