#include "exec/dml/write_options.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "exec/dml/write_target.h"
#include "iceberg/commit/validation.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/properties.h"

namespace bergy::exec {
namespace {

constexpr std::string_view kSummaryPrefix = "snapshot-property.";
constexpr std::string_view kSettingPrefix = "spark.sql.iceberg.";
constexpr Property kOverwriteMode{"overwrite-mode", Property::Kind::kChoice, "", "static,dynamic"};
constexpr Property kIsolation{"isolation-level", Property::Kind::kChoice, "",
                              "serializable,snapshot"};
constexpr Property kValidatedFrom{"validate-from-snapshot-id"};
constexpr Property kOutputSpec{"output-spec-id", Property::Kind::kCount};
constexpr Property kMergeSchema{"merge-schema", Property::Kind::kBoolean};

// The options that override no property. The two checks are of Spark's plans: here columns go by
// name in any order, and a NULL is refused when it reaches a column that is NOT NULL.
constexpr auto kPlainOptions =
    std::to_array<Property>({kOverwriteMode,
                             kIsolation,
                             kValidatedFrom,
                             kOutputSpec,
                             kMergeSchema,
                             {"check-nullability", Property::Kind::kBoolean},
                             {"check-ordering", Property::Kind::kBoolean}});

constexpr auto kTuningOptions = std::to_array<const char*>(
    {"fanout-enabled", "advisory-partition-size", "variant-inference-buffer-size"});

// The options whose defaults a session may set.
constexpr auto kSettable = std::to_array<std::string_view>(
    {"merge-schema", "check-nullability", "check-ordering", "distribution-mode",
     "compression-codec", "compression-level", "compression-strategy", "shred-variants",
     "variant-inference-buffer-size"});

// An option, and a property that it overrides for one write.
struct Override {
  std::string_view option;
  const Property* property;
  std::string_view format;  // if not empty, it holds only for files of this format
};

constexpr auto kOverrides = std::to_array<Override>({
    {"write-format", &property::kFileFormat},
    {"target-file-size-bytes", &property::kTargetFileSize},
    {"distribution-mode", &property::kDistributionMode},
    {"delete-granularity", &property::kDeleteGranularity},
    {"compression-codec", &property::kCodec, "parquet"},
    {"compression-codec", &property::kOrcCodec, "orc"},
    {"compression-codec", &property::kAvroCodec, "avro"},
    {"compression-level", &property::kCompressionLevel, "parquet"},
    {"compression-level", &property::kAvroLevel, "avro"},
    {"compression-strategy", &property::kOrcStrategy, "orc"},
    {"shred-variants", &property::kShredVariants, "parquet"},
});

// Iceberg's own entries in a summary, which readers and other commits act on.
bool IsReserved(std::string_view key) {
  return key.empty() ||
         std::ranges::any_of(std::to_array<std::string_view>(
                                 {"operation", "added-", "deleted-", "removed-", "total-",
                                  "changed-", "manifests-", "partitions.", "replace-partitions",
                                  "partition-summaries-included", "source-snapshot-id",
                                  "published-wap-id", "engine-name", "engine-version", "bergy."}),
                             [&](std::string_view start) { return key.starts_with(start); });
}

const std::string& Checked(std::string_view option, const Property& property,
                           const std::string& value) {
  if (const auto expected = Expectation(property, Lower(value)))
    throw Invalid("write option {} must be {}, not '{}'", option, *expected, value);
  return value;
}

// With their names in lower case, but for the keys of a summary.
Properties Normalized(const Properties& written) {
  Properties options;
  for (const auto& [key, value] : written) {
    std::string name = Lower(key) == "mergeschema" ? std::string(kMergeSchema.name) : Lower(key);
    if (name.starts_with(kSummaryPrefix))
      name = std::string(kSummaryPrefix) + key.substr(kSummaryPrefix.size());
    if (!options.emplace(name, value).second)
      throw Invalid("write option {} is given twice", ShownKey(key));
  }
  return options;
}

Properties WithSettings(const SessionState& session, const Properties& written) {
  Properties options = Normalized(written);
  if (!session.client_settings) return options;
  for (const auto& [key, value] : *session.client_settings) {
    if (IsWriteSetting(key)) options.emplace(key.substr(kSettingPrefix.size()), value);
  }
  return options;
}

// Empty if it is not given.
std::string ValueIn(const Properties& options, const Property& option) {
  const auto found = options.find(std::string(option.name));
  return found == options.end() ? "" : Lower(Checked(option.name, option, found->second));
}

void TakeSummary(Properties& options, Properties& summary) {
  std::erase_if(options, [&](const auto& option) {
    if (!option.first.starts_with(kSummaryPrefix)) return false;
    const std::string name = option.first.substr(kSummaryPrefix.size());
    if (IsReserved(name))
      throw Invalid("write option {} would take the place of Iceberg's own entry", option.first);
    summary[name] = option.second;
    return true;
  });
}

void UseSpec(const std::string& id, TableMetadata& metadata) {
  const auto spec = std::ranges::find(metadata.specs, ParseInteger(id), &PartitionSpec::id);
  if (spec == metadata.specs.end())
    throw Invalid("output-spec-id is {}, but the table has no such spec", id);
  for (const PartitionField& field : spec->fields) {
    if (FindField(metadata.schema().fields, field.source_id) == nullptr)
      throw Invalid("spec {} partitions by {}, whose column was dropped", id, field.name);
  }
  metadata.default_spec_id = spec->id;
}

}  // namespace

bool IsWriteSetting(std::string_view key) {
  if (!key.starts_with(kSettingPrefix)) return false;
  key.remove_prefix(kSettingPrefix.size());
  return key.starts_with(kSummaryPrefix) || std::ranges::count(kSettable, key) > 0;
}

void ApplyWriteOptions(Statement& statement, const Properties& written, WriteTarget& table) {
  Properties options = WithSettings(statement.session, written);
  if (options.empty()) return;
  TakeSummary(options, table.summary);
  for (const char* name : kTuningOptions) {
    if (options.erase(name) > 0)
      statement.out.Warn(fmt::format("{} tunes Spark, and has no effect here", name));
  }
  TableMetadata metadata = *table.metadata;
  if (const std::string id = ValueIn(options, kOutputSpec); !id.empty()) UseSpec(id, metadata);
  std::vector<std::string> known;
  for (const Property& option : kPlainOptions) {
    ValueIn(options, option);
    options.erase(known.emplace_back(option.name));
  }
  for (const auto& [option, property, format] : kOverrides) {
    const auto given = options.find(known.emplace_back(option));
    if (given == options.end() ||
        (!format.empty() && format != GetText(metadata.properties, property::kFileFormat)))
      continue;
    metadata.properties[std::string(property->name)] = Checked(option, *property, given->second);
    options.erase(given);
  }
  for (const auto& [key, value] : options) {
    if (std::ranges::count(known, key) == 0) {
      throw Unsupported("write option {} is not supported", ShownKey(key))
          .WithHint(Suggestion(key, known));
    }
    statement.out.Warn(fmt::format("{} has no effect on {} files", key,
                                   GetText(metadata.properties, property::kFileFormat)));
  }
  table.stored =
      std::exchange(table.metadata, std::make_shared<TableMetadata>(std::move(metadata)));
}

WriteTarget TargetOf(Statement& statement, const plan::Target& target) {
  WriteTarget table = statement.WritableTable(target.name);
  Placed(target.name.offset, [&] {
    Properties options = Normalized(target.options);
    if (const auto branch = options.extract("branch")) {
      if (table.branch != kMainBranch && table.branch != branch.mapped())
        throw Invalid("the option branch is {}, but the write goes to {}", branch.mapped(),
                      table.branch);
      table = ChooseBranch(statement.session, table, branch.mapped());
    }
    ApplyWriteOptions(statement, options, table);
  });
  return table;
}

bool MergesSchema(const SessionState& session, const plan::Target& target) {
  return ValueIn(WithSettings(session, target.options), kMergeSchema) == "true";
}

void RequireIsolated(const Properties& written, const WriteTarget& table, const Scope& scope) {
  const Properties options = Normalized(written);
  const std::string level = ValueIn(options, kIsolation);
  const std::string from = ValueIn(options, kValidatedFrom);
  if (level.empty() || from.empty()) return;
  const Snapshot* start = table.metadata->FindSnapshot(SnapshotId{ParseInteger(from).value_or(-1)});
  if (start == nullptr)
    throw Invalid("validate-from-snapshot-id is {}, but the table has no such snapshot", from);
  const Change change{
      .intent = Intent::kOverwrite,
      .remove_matching = scope,
      .read = ReadSet{start->id, scope,
                      level == "snapshot" ? Isolation::kSnapshot : Isolation::kSerializable},
      .branch = table.branch,
      .may_create_branch = true};
  CheckConflicts(change, table, start->id, true);
}

bool OverwritesDynamically(const SessionState& session, const plan::Target& target) {
  const std::string mode = ValueIn(Normalized(target.options), kOverwriteMode);
  return mode.empty() ? session.dynamic_overwrite : mode == "dynamic";
}

}  // namespace bergy::exec
