#include "exec/session/client_settings.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "exec/dml/write_options.h"
#include "iceberg/io/secrets.h"
#include "iceberg/io/storage.h"

namespace bergy::exec {
namespace {

constexpr const char* kDefaultCatalogKey = "spark.sql.defaultCatalog";

// Clients read these, and behave by them on their side.
constexpr auto kClientDefaults = std::to_array<std::pair<std::string_view, const char*>>({
    {"spark.app.name", "Bergy"},
    {"spark.connect.session.planCompression.defaultAlgorithm", "NONE"},
    {"spark.connect.session.planCompression.threshold", "-1"},
    {"spark.sql.connect.enrichError.enabled", "true"},
    {"spark.sql.connect.serverStacktrace.enabled", "false"},
    {kDefaultCatalogKey, kSessionCatalog},
    {"spark.sql.execution.arrow.maxRecordsPerBatch", "10000"},
    {"spark.sql.execution.arrow.pyspark.enabled", "true"},
    {"spark.sql.execution.arrow.pyspark.fallback.enabled", "true"},
    {"spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false"},
    {"spark.sql.execution.arrow.useLargeVarTypes", "false"},
    {"spark.sql.execution.pandas.convertToArrowArraySafely", "true"},
    {"spark.sql.execution.pandas.inferPandasDictAsMap", "false"},
    {"spark.sql.execution.pandas.structHandlingMode", "legacy"},
    {"spark.sql.execution.pyspark.binaryAsBytes", "true"},
    {"spark.sql.execution.pythonUDF.arrow.enabled", "false"},
    {"spark.sql.execution.pythonUDTF.arrow.enabled", "false"},
    {"spark.sql.orc.compression.codec", "zstd"},
    {"spark.sql.parquet.compression.codec", "snappy"},
    {"spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false"},
    {"spark.sql.pyspark.jvmStacktrace.enabled", "false"},
    {"spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false"},
    {"spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false"},
    {"spark.sql.pyspark.plotting.max_rows", "1000"},
    {"spark.sql.repl.eagerEval.enabled", "false"},
    {"spark.sql.repl.eagerEval.maxNumRows", "20"},
    {"spark.sql.repl.eagerEval.truncate", "20"},
    {"spark.sql.session.localRelationBatchOfChunksSizeBytes", "1073741824"},
    {"spark.sql.session.localRelationCacheThreshold", "1048576"},
    {"spark.sql.session.localRelationChunkSizeBytes", "16777216"},
    {"spark.sql.session.localRelationChunkSizeRows", "1000000"},
    {"spark.sql.shuffle.partitions", "200"},
});

// What follows "spark.sql." in those that change no answer. Any other there might.
constexpr auto kHarmless = std::to_array<std::string_view>({"adaptive.",
                                                            "autoBroadcastJoinThreshold",
                                                            "broadcastTimeout",
                                                            "catalogImplementation",
                                                            "cbo.",
                                                            "codegen.",
                                                            "crossJoin.",
                                                            "debug.",
                                                            "execution.",
                                                            "extensions",
                                                            "files.max",
                                                            "files.min",
                                                            "files.openCost",
                                                            "hive.",
                                                            "iceberg.advisory-partition-size",
                                                            "iceberg.aggregate-push-down.",
                                                            "iceberg.data-planning-mode",
                                                            "iceberg.delete-planning-mode",
                                                            "iceberg.executor-cache.",
                                                            "iceberg.locality.",
                                                            "iceberg.planning.",
                                                            "iceberg.read.",
                                                            "iceberg.report-column-stats",
                                                            "iceberg.vectorization.",
                                                            "inMemoryColumnarStorage.",
                                                            "join.",
                                                            "maxPlanStringLength",
                                                            "optimizer.",
                                                            "orc.filterPushdown",
                                                            "parquet.enableVectorizedReader",
                                                            "parquet.filterPushdown",
                                                            "sources.bucketing.",
                                                            "sources.v2.bucketing.",
                                                            "statistics.",
                                                            "streaming.",
                                                            "timeType.",
                                                            "ui."});

const char* DefaultOf(const std::string& key) {
  const auto* found =
      std::ranges::find(kClientDefaults, key, &decltype(kClientDefaults)::value_type::first);
  return found == kClientDefaults.end() ? nullptr : found->second;
}

bool IsHarmless(std::string_view key) {
  constexpr std::string_view kSql = "spark.sql.";
  return !key.starts_with(kSql) || std::ranges::any_of(kHarmless, [&](std::string_view start) {
    return key.substr(kSql.size()).starts_with(start);
  });
}

void UseJavaZone(SessionState& session, const std::string& options) {
  constexpr std::string_view kFlag = "-Duser.timezone=";
  const size_t flag = options.rfind(kFlag);
  if (flag == std::string::npos || session.client_settings->contains("spark.sql.session.timeZone"))
    return;
  const size_t start =
      std::min(options.find_first_not_of("\"'", flag + kFlag.size()), options.size());
  session.engine.SetTimeZone(options.substr(start, options.find_first_of("\"' ", start) - start));
}

}  // namespace

std::optional<std::string> ApplyClientSetting(SessionState& session, const std::string& key,
                                              const std::string& value) {
  if (IsCatalogOption(key)) {
    session.catalogs.Configure(key, value);
  } else if (key == kDefaultCatalogKey) {
    // Its own settings may come after this one. A builder gives them all again with each session.
    if (ClientSettingOf(session, key) != value)
      session.position = {value == kSessionCatalog ? kDefaultCatalog : value};
  } else if (key == "spark.driver.extraJavaOptions") {
    UseJavaZone(session, value);
  } else if (IsWriteSetting(key)) {
    return "";
  } else if (key == "spark.sql.warehouse.dir") {
    return fmt::format("{} has no effect: the warehouse is {}", key, session.catalogs.warehouse());
  } else if (key.starts_with("spark.hadoop.fs.")) {
    return fmt::format("{} has no effect: give a catalog its storage's properties", ShownKey(key));
  } else if (IsStorageProperty(key) || (DefaultOf(key) == nullptr && !IsHarmless(key))) {
    return std::nullopt;
  }
  // Spark's own catalog is the default one, once it is a real one.
  if (key.starts_with(std::string("spark.sql.catalog.") + kSessionCatalog + '.') &&
      ClientSettingOf(session, kDefaultCatalogKey) == kSessionCatalog &&
      (key.ends_with(".uri") || (key.ends_with(".type") && value != "hive")))
    session.position.catalog = kSessionCatalog;
  return "";
}

std::optional<std::string> ClientSettingOf(const SessionState& session, const std::string& key) {
  const auto given = session.client_settings->find(key);
  if (given != session.client_settings->end()) return given->second;
  const char* usual = DefaultOf(key);
  return usual == nullptr ? std::nullopt : std::optional<std::string>(usual);
}

}  // namespace bergy::exec
