#include <algorithm>
#include <array>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/storage.h"

namespace bergy::exec {
namespace {

constexpr const char* kTimeZone = "spark.sql.session.timeZone";

struct Setting {
  const char* key;
  std::string (*get)(SessionState&);
  void (*set)(SessionState&, const std::string&);
};

constexpr auto kSettings = std::to_array<Setting>({
    {"cache_limit", [](SessionState& session) { return session.engine.cache_limit(); },
     [](SessionState& session, const std::string& value) { session.engine.SetCacheLimit(value); }},
    {"memory_limit", [](SessionState& session) { return session.engine.memory_limit(); },
     [](SessionState& session, const std::string& value) { session.engine.SetMemoryLimit(value); }},
    {"optimizer", [](SessionState& session) { return fmt::to_string(session.engine.optimizes()); },
     [](SessionState& session, const std::string& value) {
       if (Lower(value) != "true" && Lower(value) != "false")
         throw Invalid("optimizer must be true or false, not '{}'", value);
       session.engine.SetOptimizer(Lower(value) == "true");
     }},
    {kTimeZone, [](SessionState& session) { return session.engine.time_zone(); },
     [](SessionState& session, const std::string& value) { session.engine.SetTimeZone(value); }},
    {"spark.sql.sources.partitionOverwriteMode",
     [](SessionState& session) -> std::string {
       return session.dynamic_overwrite ? "DYNAMIC" : "STATIC";
     },
     [](SessionState& session, const std::string& value) {
       if (Lower(value) != "static" && Lower(value) != "dynamic") {
         throw Invalid("partitionOverwriteMode must be static or dynamic, not '{}'", value);
       }
       session.dynamic_overwrite = Lower(value) == "dynamic";
     }},
    {"spark.wap.branch", [](SessionState& session) { return session.wap_branch; },
     [](SessionState& session, const std::string& value) { session.wap_branch = value; }},
    {"spark.wap.id", [](SessionState& session) { return session.wap_id; },
     [](SessionState& session, const std::string& value) { session.wap_id = value; }},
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
    {"spark.sql.ansi.enabled", "true"},
    {"spark.sql.caseSensitive", "false"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
});

// Settings that only tune how Spark runs a query.
constexpr auto kTuning = std::to_array<std::string_view>(
    {"spark.sql.shuffle.", "spark.sql.adaptive.", "spark.sql.files.", "spark.sql.codegen.",
     "spark.sql.autoBroadcastJoinThreshold", "spark.default.parallelism", "spark.executor.",
     "spark.driver."});

const Setting& FindSetting(const std::string& given) {
  std::vector<std::string> known;
  for (const Setting& setting : kSettings) {
    if (EqualsIgnoreCase(setting.key, given)) return setting;
    known.emplace_back(setting.key);
  }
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

}  // namespace

std::string ApplySetting(SessionState& session, const std::string& key, const std::string& value) {
  for (const auto& [name, only] : kFixedSettings) {
    if (key != name) continue;
    if (!EqualsIgnoreCase(value, only))
      throw Unsupported("{}={} is not supported: it is always {}", key, ShownKey(value), only);
    return "";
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

void Run(Statement& statement, const plan::Set& command) {
  const std::string& key = command.key;
  Placed(command.offset, [&] { RefuseVariable(statement.session, key); });
  if (command.value) return ChangeSetting(statement, key, *command.value, command.offset);
  const Setting* wanted =
      key.empty() ? nullptr : Placed(command.offset, [&] { return &FindSetting(key); });
  Relation result = TextColumns({"key", "value"});
  for (const Setting& setting : kSettings) {
    if (wanted == nullptr || wanted == &setting)
      result.rows.push_back({setting.key, setting.get(statement.session)});
  }
  statement.Show(std::move(result));
}

void Run(Statement& statement, const plan::Reset& command) {
  if (command.key != "spark.wap.id" && command.key != "spark.wap.branch") {
    throw Unsupported("RESET is not supported, but for spark.wap.id and spark.wap.branch")
        .WithHint("SET the value that you want");
  }
  ChangeSetting(statement, command.key, "", command.offset);
}

}  // namespace bergy::exec
