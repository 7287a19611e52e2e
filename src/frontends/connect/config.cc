// spark.conf.

#include "exec/session/settings.h"
#include "frontends/connect/requests.h"

namespace bergy::connect {
namespace {

// A builder asks that a setting which cannot be had be passed over. That could change its answers.
void Answer(exec::SessionState& session, const proto::ConfigRequest::Operation& request,
            proto::ConfigResponse& out) {
  const auto add = [&](const std::string& key, const std::optional<std::string>& value) {
    proto::KeyValue& pair = *out.add_pairs();
    pair.set_key(key);
    if (value) pair.set_value(*value);
  };
  for (const proto::KeyValue& pair : request.set().pairs()) {
    const std::string warning = exec::ApplySetting(session, pair.key(), pair.value());
    if (!warning.empty()) out.add_warnings(warning);
  }
  for (const std::string& key : request.unset().keys()) exec::ResetSetting(session, key);
  for (const std::string& key : request.get().keys()) {
    const std::optional<std::string> value = exec::SettingOf(session, key);
    if (!value) throw NotFound("setting {} has no value", ShownKey(key)).As("SQL_CONF_NOT_FOUND");
    add(key, value);
  }
  for (const std::string& key : request.get_option().keys())
    add(key, exec::SettingOf(session, key));
  for (const proto::KeyValue& pair : request.get_with_default().pairs()) {
    const std::optional<std::string> value = exec::SettingOf(session, pair.key());
    add(pair.key(), value || !pair.has_value() ? value : pair.value());
  }
  for (const std::string& key : request.is_modifiable().keys())
    add(key, fmt::to_string(exec::SettingOf(session, key).has_value()));
  if (!request.has_get_all()) return;
  const std::string& prefix = request.get_all().prefix();
  for (const auto& [key, value] : exec::AllSettings(session)) {
    if (key.starts_with(prefix)) add(key.substr(prefix.size()), value);
  }
}

}  // namespace

proto::ConfigResponse Configure(ClientSession& session, const proto::ConfigRequest& request) {
  proto::ConfigResponse reply;
  session.Use([&](exec::SessionState& state, Holdings& /*holdings*/) {
    Answer(state, request.operation(), reply);
  });
  return reply;
}

}  // namespace bergy::connect
