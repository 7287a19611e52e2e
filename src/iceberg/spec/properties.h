#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "iceberg/spec/schema.h"

namespace bergy {

// A table property that Bergy acts on.
struct Property {
  enum class Kind : uint8_t {
    kText,
    kBoolean,
    kInteger,
    kCount,     // an integer, 0 or more
    kPositive,  // an integer, 1 or more
    kFraction,  // a number between 0 and 1
    kChoice,
    kMetricsMode,
  };

  std::string_view name;  // if it ends with a dot, a column's dotted name follows
  Kind kind = Kind::kText;
  std::string_view fallback;  // the default, or empty if there is none
  std::string_view choices;   // separated by commas
};

namespace property {

using enum Property::Kind;

// clang-format off
inline constexpr Property
  kFileFormat{"write.format.default", kChoice, "parquet", "parquet,orc,avro"},
  kTargetFileSize{"write.target-file-size-bytes", kPositive, "536870912"},
  kDistributionMode{"write.distribution-mode", kChoice, "", "none,hash,range"},
  kDataPath{"write.data.path"},
  kObjectStorage{"write.object-storage.enabled", kBoolean, "false"},
  kPartitionedPaths{"write.object-storage.partitioned-paths", kBoolean, "true"},
  kCodec{"write.parquet.compression-codec", kChoice, "zstd", "zstd,gzip,snappy,lz4,lz4_raw,brotli,uncompressed"},
  kCompressionLevel{"write.parquet.compression-level", kInteger},
  kRowGroupSize{"write.parquet.row-group-size-bytes", kPositive, "134217728"},
  kPageSize{"write.parquet.page-size-bytes", kPositive, "1048576"},
  kPageRowLimit{"write.parquet.page-row-limit", kPositive, "20000"},
  kPageVersion{"write.parquet.page-version", kChoice, "v1", "v1,v2"},
  kDictionarySize{"write.parquet.dict-size-bytes", kPositive, "2097152"},
  kColumnDictionary{"write.parquet.dict-encoding-enabled.column.", kBoolean, "true"},
  kColumnStatistics{"write.parquet.stats-enabled.column.", kBoolean, "true"},
  kColumnBloomFilter{"write.parquet.bloom-filter-enabled.column.", kBoolean, "false"},
  kColumnBloomFpp{"write.parquet.bloom-filter-fpp.column.", kFraction, "0.01"},
  kColumnBloomNdv{"write.parquet.bloom-filter-ndv.column.", kPositive},
  kBloomFilterSize{"write.parquet.bloom-filter-max-bytes", kPositive, "1048576"},
  kShredVariants{"write.parquet.shred-variants", kBoolean, "false"},
  kShreddingSample{"write.parquet.variant-inference-buffer-size", kPositive, "100"},
  kOrcCodec{"write.orc.compression-codec", kChoice, "zlib", "zlib,zstd,snappy,lz4,lzo,none"},
  kOrcStrategy{"write.orc.compression-strategy", kChoice, "speed", "speed,compression"},
  kOrcStripeSize{"write.orc.stripe-size-bytes", kPositive, "67108864"},
  kAvroCodec{"write.avro.compression-codec", kChoice, "gzip", "gzip,zstd,snappy,uncompressed"},
  kAvroLevel{"write.avro.compression-level", kInteger},
  kDefaultMetrics{"write.metadata.metrics.default", kMetricsMode, "truncate(16)"},
  kColumnMetrics{"write.metadata.metrics.column.", kMetricsMode},
  kInferredMetrics{"write.metadata.metrics.max-inferred-column-defaults", kCount, "100"},
  kMetadataPath{"write.metadata.path"},
  kMetadataCodec{"write.metadata.compression-codec", kChoice, "none", "none,gzip"},
  kPreviousVersions{"write.metadata.previous-versions-max", kCount, "100"},
  kDeleteAfterCommit{"write.metadata.delete-after-commit.enabled", kBoolean, "false"},
  kManifestMerge{"commit.manifest-merge.enabled", kBoolean, "true"},
  kManifestMergeCount{"commit.manifest.min-count-to-merge", kCount, "100"},
  kManifestSize{"commit.manifest.target-size-bytes", kPositive, "8388608"},
  kRetries{"commit.retry.num-retries", kCount},
  kRetryMinWait{"commit.retry.min-wait-ms", kCount, "5"},
  kRetryMaxWait{"commit.retry.max-wait-ms", kCount, "1000"},
  kRetryTimeout{"commit.retry.total-timeout-ms", kCount, "1800000"},
  kDeleteMode{"write.delete.mode", kChoice, "copy-on-write", "copy-on-write,merge-on-read"},
  kUpdateMode{"write.update.mode", kChoice, "copy-on-write", "copy-on-write,merge-on-read"},
  kMergeMode{"write.merge.mode", kChoice, "copy-on-write", "copy-on-write,merge-on-read"},
  kDeleteIsolation{"write.delete.isolation-level", kChoice, "serializable", "serializable,snapshot"},
  kUpdateIsolation{"write.update.isolation-level", kChoice, "serializable", "serializable,snapshot"},
  kMergeIsolation{"write.merge.isolation-level", kChoice, "serializable", "serializable,snapshot"},
  kDeleteGranularity{"write.delete.granularity", kChoice, "file", "file,partition"},
  kDeleteFileSize{"write.delete.target-file-size-bytes", kPositive, "67108864"},
  kWapEnabled{"write.wap.enabled", kBoolean, "false"},
  kMaxSnapshotAge{"history.expire.max-snapshot-age-ms", kCount, "432000000"},
  kMinSnapshots{"history.expire.min-snapshots-to-keep", kPositive, "1"},
  kMaxRefAge{"history.expire.max-ref-age-ms", kCount},
  kGcEnabled{"gc.enabled", kBoolean, "true"},
  kNameMapping{"schema.name-mapping.default"};
// clang-format on

}  // namespace property

std::span<const Property* const> KnownProperties();

// These give the table's value, else the default, and throw kInvalid for a value that is not
// allowed. `column` is for properties that are set by column. Choices come in lower case.
std::optional<std::string> FindText(const Properties& properties, const Property& property,
                                    std::string_view column = {});
std::optional<int64_t> FindInteger(const Properties& properties, const Property& property,
                                   std::string_view column = {});

// The same, for properties that have a default.
std::string GetText(const Properties& properties, const Property& property,
                    std::string_view column = {});
int64_t GetInteger(const Properties& properties, const Property& property);
bool GetBoolean(const Properties& properties, const Property& property,
                std::string_view column = {});

// Throws for a known property with a bad value, or for a column that `schema` lacks. Other
// properties are the user's own, or another engine's.
void ValidateProperties(const Properties& properties, const Schema& schema);

// What delete files are written by: `write.delete.format.default` takes the place of
// `write.format.default`, and so on for the settings of each format.
Properties ForDeleteFiles(Properties properties);

// What `value`, in lower case, should have been, or nothing if it is allowed.
std::optional<std::string> Expectation(const Property& property, const std::string& value);

// The known property that `key` sets for one column, or null.
const Property* ColumnProperty(std::string_view key);

// What a data file's manifest entry records about a column.
struct MetricsMode {
  enum class Kind : uint8_t { kNone, kCounts, kTruncate, kFull };
  Kind kind = Kind::kNone;
  int32_t length = 0;  // of truncated bounds

  bool operator==(const MetricsMode&) const = default;
};

std::optional<MetricsMode> ParseMetricsMode(std::string_view text);

}  // namespace bergy
