#include "iceberg/spec/properties.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/spec/name_mapping.h"

namespace bergy {
namespace {

using namespace property;  // NOLINT(google-build-using-namespace): this file lists all of it

constexpr std::array kKnown = {&kFileFormat,
                               &kTargetFileSize,
                               &kDistributionMode,
                               &kDataPath,
                               &kObjectStorage,
                               &kPartitionedPaths,
                               &kCodec,
                               &kCompressionLevel,
                               &kRowGroupSize,
                               &kPageSize,
                               &kPageRowLimit,
                               &kPageVersion,
                               &kDictionarySize,
                               &kColumnDictionary,
                               &kColumnStatistics,
                               &kColumnBloomFilter,
                               &kColumnBloomFpp,
                               &kColumnBloomNdv,
                               &kBloomFilterSize,
                               &kShredVariants,
                               &kShreddingSample,
                               &kOrcCodec,
                               &kOrcStrategy,
                               &kOrcStripeSize,
                               &kAvroCodec,
                               &kAvroLevel,
                               &kDefaultMetrics,
                               &kColumnMetrics,
                               &kInferredMetrics,
                               &kMetadataPath,
                               &kMetadataCodec,
                               &kPreviousVersions,
                               &kDeleteAfterCommit,
                               &kManifestMerge,
                               &kManifestMergeCount,
                               &kManifestSize,
                               &kRetries,
                               &kRetryMinWait,
                               &kRetryMaxWait,
                               &kRetryTimeout,
                               &kDeleteMode,
                               &kUpdateMode,
                               &kMergeMode,
                               &kDeleteIsolation,
                               &kUpdateIsolation,
                               &kMergeIsolation,
                               &kDeleteGranularity,
                               &kDeleteFileSize,
                               &kWapEnabled,
                               &kMaxSnapshotAge,
                               &kMinSnapshots,
                               &kMaxRefAge,
                               &kGcEnabled,
                               &kNameMapping};

}  // namespace

std::optional<std::string> Expectation(const Property& property, const std::string& value) {
  const auto unless = [](bool allowed, std::string text) {
    return allowed ? std::nullopt : std::optional(std::move(text));
  };
  const std::optional<int64_t> integer = ParseInteger(value);
  switch (property.kind) {
    case Property::Kind::kBoolean:
      return unless(value == "true" || value == "false", "true or false");
    case kInteger:
      return unless(integer && std::in_range<int32_t>(*integer), "an integer");
    case kCount:
      return unless(integer >= 0, "an integer, 0 or more");
    case kPositive:
      return unless(integer > 0, "a positive integer");
    case kFraction:
      return unless(ParseDouble(value) > 0.0 && ParseDouble(value) < 1.0,
                    "a number between 0 and 1");
    case kChoice: {
      const std::vector<std::string> choices = Split(property.choices, ',');
      return unless(std::ranges::count(choices, value) > 0, "one of " + Join(choices, ", "));
    }
    case kMetricsMode:
      return unless(ParseMetricsMode(value).has_value(), "none, counts, truncate(N) or full");
    default:
      return std::nullopt;
  }
}

std::span<const Property* const> KnownProperties() { return kKnown; }

std::optional<std::string> FindText(const Properties& properties, const Property& property,
                                    std::string_view column) {
  const auto found = properties.find(std::string(property.name).append(column));
  if (found == properties.end()) {
    return property.fallback.empty() ? std::nullopt : std::optional(std::string(property.fallback));
  }
  if (property.kind == kText) return found->second;
  std::string value = Lower(Trim(found->second));
  if (const std::optional<std::string> expected = Expectation(property, value)) {
    throw Invalid("table property {} cannot be '{}': it must be {}", found->first, found->second,
                  *expected);
  }
  return value;
}

std::optional<int64_t> FindInteger(const Properties& properties, const Property& property,
                                   std::string_view column) {
  return ParseInteger(GetText(properties, property, column));
}

std::string GetText(const Properties& properties, const Property& property,
                    std::string_view column) {
  return FindText(properties, property, column).value_or("");
}

int64_t GetInteger(const Properties& properties, const Property& property) {
  return FindInteger(properties, property).value();
}

bool GetBoolean(const Properties& properties, const Property& property, std::string_view column) {
  return GetText(properties, property, column) == "true";
}

const Property* ColumnProperty(std::string_view key) {
  for (const Property* property : kKnown) {
    if (property->name.ends_with('.') && key.starts_with(property->name)) return property;
  }
  return nullptr;
}

Properties ForDeleteFiles(Properties properties) {
  const auto own = [&](const Property& usual) {
    const std::string name = "write.delete" + std::string(usual.name.substr(usual.name.find('.')));
    return FindText(properties, {name, usual.kind, {}, usual.choices});
  };
  // A level means nothing to another codec.
  for (const auto& [codec, level] :
       {std::pair(&kCodec, &kCompressionLevel), std::pair(&kAvroCodec, &kAvroLevel)}) {
    if (own(*codec) && own(*codec) != FindText(properties, *codec)) {
      properties.erase(std::string(level->name));
    }
  }
  for (const Property* usual :
       {&kFileFormat, &kCodec, &kCompressionLevel, &kRowGroupSize, &kPageSize, &kPageRowLimit,
        &kPageVersion, &kDictionarySize, &kOrcCodec, &kOrcStrategy, &kOrcStripeSize, &kAvroCodec,
        &kAvroLevel}) {
    if (const auto value = own(*usual)) properties[std::string(usual->name)] = *value;
  }
  return properties;
}

void ValidateProperties(const Properties& properties, const Schema& schema) {
  for (const Property* property : kKnown) FindText(properties, *property);
  ForDeleteFiles(properties);
  NameMappingOf(properties);
  for (const auto& [key, value] : properties) {
    const Property* property = ColumnProperty(key);
    if (property == nullptr) continue;
    const std::string column = key.substr(property->name.size());
    FindText(properties, *property, column);
    std::vector<std::string> known;
    ForEachField(schema.fields, [&](const FieldPath& path) { known.push_back(DottedName(path)); });
    if (std::ranges::count(known, column) == 0) {
      throw NotFound("table property {} is for column {}, which does not exist", key, column)
          .WithHint(Suggestion(column, known));
    }
  }
}

std::optional<MetricsMode> ParseMetricsMode(std::string_view text) {
  if (text == "none") return MetricsMode{MetricsMode::Kind::kNone};
  if (text == "counts") return MetricsMode{MetricsMode::Kind::kCounts};
  if (text == "full") return MetricsMode{MetricsMode::Kind::kFull};
  constexpr std::string_view kOpening = "truncate(";
  if (!text.starts_with(kOpening) || !text.ends_with(')')) return std::nullopt;
  const int64_t length =
      ParseInteger(text.substr(kOpening.size(), text.size() - kOpening.size() - 1)).value_or(0);
  if (length < 1 || !std::in_range<int32_t>(length)) return std::nullopt;
  return MetricsMode{MetricsMode::Kind::kTruncate, static_cast<int32_t>(length)};
}

}  // namespace bergy
