#include "exec/session/settings.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "exec/session/client_settings.h"
#include "exec/session/handlers.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/storage.h"

namespace bergy::exec {
namespace {

constexpr const char* kTimeZone = "spark.sql.session.timeZone";
constexpr const char* kAnsi = "spark.sql.ansi.enabled";
// For the user of a client, such as dbt, that always turns ANSI mode off.
constexpr const char* kKeepAnsi = "spark.bergy.keepAnsi";

struct Setting {
  const char* key;
  std::string (*get)(SessionState&);
  void (*set)(SessionState&, const std::string&);
  const char* initial = nullptr;  // if it can be reset
};

constexpr auto kSettings = std::to_array<Setting>({
    {"cache_limit", [](SessionState& session) { return session.engine.cache_limit(); },
     [](SessionState& session, const std::string& value) { session.engine.SetCacheLimit(value); },
     ""},
    {"memory_limit", [](SessionState& session) { return session.engine.memory_limit(); },
     [](SessionState& session, const std::string& value) { session.engine.SetMemoryLimit(value); }},
    {"optimizer", [](SessionState& session) { return fmt::to_string(session.engine.optimizes()); },
     [](SessionState& session, const std::string& value) {
       if (Lower(value) != "true" && Lower(value) != "false")
         throw Invalid("optimizer must be true or false, not '{}'", value);
       session.engine.SetOptimizer(Lower(value) == "true");
     },
     "true"},
    {"spark.sql.mapKeyDedupPolicy",
     [](SessionState& session) -> std::string {
       return session.last_key_wins ? "LAST_WIN" : "EXCEPTION";
     },
     [](SessionState& session, const std::string& value) {
       if (Upper(value) != "EXCEPTION" && Upper(value) != "LAST_WIN")
         throw Invalid("mapKeyDedupPolicy must be EXCEPTION or LAST_WIN, not '{}'", value);
       session.last_key_wins = Upper(value) == "LAST_WIN";
     },
     "EXCEPTION"},
    {kTimeZone, [](SessionState& session) { return session.engine.time_zone(); },
     [](SessionState& session, const std::string& value) { session.engine.SetTimeZone(value); },
     ""},
    {"spark.sql.sources.partitionOverwriteMode",
     [](SessionState& session) -> std::string {
       return session.dynamic_overwrite ? "DYNAMIC" : "STATIC";
     },
     [](SessionState& session, const std::string& value) {
       if (Lower(value) != "static" && Lower(value) != "dynamic") {
         throw Invalid("partitionOverwriteMode must be static or dynamic, not '{}'", value);
       }
       session.dynamic_overwrite = Lower(value) == "dynamic";
     },
     "static"},
    {"spark.wap.branch", [](SessionState& session) { return session.wap_branch; },
     [](SessionState& session, const std::string& value) { session.wap_branch = value; }, ""},
    {"spark.wap.id", [](SessionState& session) { return session.wap_id; },
     [](SessionState& session, const std::string& value) { session.wap_id = value; }, ""},
    {"threads",
     [](SessionState& session) { return std::to_string(session.engine.workers().count); },
     [](SessionState& session, const std::string& value) {
       const std::optional<int64_t> count = ParseInteger(value);
       if (!count) throw Invalid("threads must be a number, not '{}'", value);
       session.engine.SetThreads(*count);
     }},
});

// Settings that change Spark's answers, with the one value that Bergy behaves by.
constexpr auto kFixedSettings = std::to_array<std::pair<const char*, const char*>>({
    {kAnsi, "true"},
    {"spark.sql.caseSensitive", "false"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
});

// Settings that only tune how Spark runs a query.
constexpr auto kTuning = std::to_array<std::string_view>(
    {"spark.sql.shuffle.", "spark.sql.adaptive.", "spark.sql.files.", "spark.sql.codegen.",
     "spark.sql.autoBroadcastJoinThreshold", "spark.default.parallelism", "spark.executor.",
     "spark.driver."});

const Setting* OwnSetting(const std::string& key) {
  const auto* found = std::ranges::find_if(
      kSettings, [&](const Setting& setting) { return EqualsIgnoreCase(setting.key, key); });
  return found == kSettings.end() ? nullptr : found;
}

const Setting& FindSetting(const std::string& given) {
  if (const Setting* own = OwnSetting(given)) return *own;
  std::vector<std::string> known;
  for (const Setting& setting : kSettings) known.emplace_back(setting.key);
  const std::string key = ShownKey(given);
  if (IsStorageProperty(key)) {
    throw Unsupported("{} is fixed when a session starts", key)
        .WithHint(fmt::format("give it as --conf {0}=..., or as --conf catalog.NAME.{0}=...", key));
  }
  const std::string suggestion = Suggestion(key, known);
  throw Unsupported("setting {} is not supported", key)
      .WithHint(suggestion.empty() ? "the settings are " + Join(known, ", ") : suggestion);
}

void ChangeSetting(Statement& statement, const std::string& key, const std::string& value,
                   size_t offset) {
  const std::string warning =
      Placed(offset, [&] { return ApplySetting(statement.session, key, value); });
  if (!warning.empty()) statement.out.Warn(warning);
}

std::string ChangeOrKeep(SessionState& session, const std::string& key, const std::string& value) {
  for (const auto& [name, only] : kFixedSettings) {
    if (key != name) continue;
    if (EqualsIgnoreCase(value, only)) return "";
    const bool may_be_kept = key == kAnsi && session.client_settings;
    if (may_be_kept && EqualsIgnoreCase(ClientSettingOf(session, kKeepAnsi).value_or(""), "true"))
      return "";
    throw Unsupported("{}={} is not supported: it is always {}", key, ShownKey(value), only)
        .WithHint(may_be_kept ? fmt::format("to go on in ANSI mode, first set {}=true", kKeepAnsi)
                              : "");
  }
  if (session.client_settings && OwnSetting(key) == nullptr) {
    if (const auto warning = ApplyClientSetting(session, key, value)) return *warning;
  }
  if (key.ends_with(".extraJavaOptions") && value.find("-Duser.timezone") != std::string::npos) {
    throw Unsupported("a time zone in {} is not supported", key)
        .WithHint(fmt::format("set {}", kTimeZone));
  }
  if (std::ranges::any_of(kTuning,
                          [&](std::string_view prefix) { return key.starts_with(prefix); })) {
    return fmt::format("{} tunes Spark, and has no effect here", ShownKey(key));
  }
  const Setting& setting = FindSetting(key);
  try {
    setting.set(session, value);
  } catch (const Error& error) {
    // The value may have run on into the next pair.
    throw error.Reworded(MaskSecrets(error.what()));
  }
  return "";
}

}  // namespace

std::string ApplySetting(SessionState& session, const std::string& key, const std::string& value) {
  std::string warning = ChangeOrKeep(session, key, value);
  if (session.client_settings) (*session.client_settings)[key] = value;
  return warning;
}

std::optional<std::string> SettingOf(SessionState& session, const std::string& key) {
  if (const Setting* own = OwnSetting(key)) {
    const std::string value = own->get(session);
    return value.empty() ? std::nullopt : std::optional(value);
  }
  for (const auto& [name, only] : kFixedSettings) {
    if (key == name) return only;
  }
  return session.client_settings ? ClientSettingOf(session, key) : std::nullopt;
}

Properties AllSettings(SessionState& session) {
  Properties all = session.client_settings.value_or(Properties());
  if (all.contains(kAnsi)) all[kAnsi] = "true";
  for (const Setting& setting : kSettings) all[setting.key] = setting.get(session);
  return all;
}

void ResetSetting(SessionState& session, const std::string& key) {
  if (!session.client_settings || OwnSetting(key) != nullptr) {
    const Setting& setting = FindSetting(key);
    if (setting.initial == nullptr)
      throw Unsupported("RESET is not supported for {}", key)
          .WithHint("SET the value that you want");
    setting.set(session, setting.initial);
  }
  if (session.client_settings) session.client_settings->erase(key);
}

void Run(Statement& statement, const plan::Set& command) {
  const std::string& key = command.key;
  Placed(command.offset, [&] { RefuseVariable(statement.session, key); });
  SessionState& session = statement.session;
  if (command.value) ChangeSetting(statement, key, *command.value, command.offset);
  Relation result = TextColumns({"key", "value"});
  if (key.empty()) {
    for (const auto& [name, value] : AllSettings(session)) result.rows.push_back({name, value});
  } else if (session.client_settings) {
    result.rows.push_back({key, SettingOf(session, key).value_or("<undefined>")});
  } else if (command.value) {
    return;
  } else {
    const Setting* wanted = Placed(command.offset, [&] { return &FindSetting(key); });
    result.rows.push_back({wanted->key, wanted->get(session)});
  }
  statement.Show(std::move(result));
}

void Run(Statement& statement, const plan::Reset& command) {
  if (command.key.empty())
    throw Unsupported("RESET is not supported without a key").WithHint("reset them one by one");
  Placed(command.offset, [&] { ResetSetting(statement.session, command.key); });
}

}  // namespace bergy::exec
