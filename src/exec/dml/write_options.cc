#include "exec/dml/write_options.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/properties.h"

namespace bergy::exec {
namespace {

constexpr std::string_view kSummaryPrefix = "snapshot-property.";
constexpr Property kOverwriteMode{"overwrite-mode", Property::Kind::kChoice, "", "static,dynamic"};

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

}  // namespace

void ApplyWriteOptions(Statement& statement, const Properties& written, WriteTarget& table) {
  Properties options;
  for (const auto& [key, value] : written) {
    if (!Lower(key).starts_with(kSummaryPrefix)) {
      if (!options.emplace(Lower(key), value).second)
        throw Invalid("write option {} is given twice", ShownKey(key));
    } else if (const std::string name = key.substr(kSummaryPrefix.size()); IsReserved(name)) {
      throw Invalid("write option {} would take the place of Iceberg's own entry", key);
    } else {
      table.summary[name] = value;
    }
  }
  if (options.erase("fanout-enabled") > 0)
    statement.out.Warn("fanout-enabled tunes Spark, and has no effect here");
  if (const auto mode = options.extract(std::string(kOverwriteMode.name)))
    Checked(mode.key(), kOverwriteMode, mode.mapped());
  TableMetadata metadata = *table.metadata;
  std::vector<std::string> known;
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
  if (!target.options.empty())
    Placed(target.name.offset, [&] { ApplyWriteOptions(statement, target.options, table); });
  return table;
}

bool OverwritesDynamically(const SessionState& session, const plan::Target& target) {
  for (const auto& [key, value] : target.options) {
    if (EqualsIgnoreCase(key, kOverwriteMode.name)) return EqualsIgnoreCase(value, "dynamic");
  }
  return session.dynamic_overwrite;
}

}  // namespace bergy::exec
