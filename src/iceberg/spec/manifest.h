#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "iceberg/spec/table_metadata.h"

namespace bergy {

// What a file records about one column. Whatever is absent is unknown.
struct ColumnMetrics {
  FieldId id{};
  std::optional<int64_t> size;
  std::optional<int64_t> values;  // nulls and NaNs included
  std::optional<int64_t> nulls;
  std::optional<int64_t> nans;
  std::optional<std::string> lower;  // see FromBytes
  std::optional<std::string> upper;

  bool operator==(const ColumnMetrics&) const = default;
};

enum class FileContent : uint8_t { kData, kPositionDeletes, kEqualityDeletes };

inline constexpr const char* kParquet = "PARQUET";
inline constexpr const char* kPuffin = "PUFFIN";

// A data file, a delete file, or one deletion vector within a Puffin file.
struct ContentFile {
  FileContent content = FileContent::kData;
  std::string path;
  std::string format = kParquet;  // upper case
  Partition partition;
  int64_t record_count = 0;
  int64_t size = 0;
  std::vector<ColumnMetrics> metrics;  // in order of id
  std::optional<std::string> key_metadata;
  std::vector<int64_t> split_offsets;
  std::vector<FieldId> equality_ids;
  std::optional<int32_t> sort_order_id;
  std::optional<int64_t> first_row_id;
  std::optional<std::string> referenced_data_file;
  std::optional<int64_t> content_offset;
  std::optional<int64_t> content_size;

  // Many deletion vectors share a path, so a path alone does not identify one.
  using Key = std::tuple<std::string, std::optional<int64_t>, std::optional<int64_t>>;
  Key key() const { return {path, content_offset, content_size}; }

  bool is_deletion_vector() const { return format == kPuffin; }
  const ColumnMetrics* FindMetrics(FieldId id) const;

  bool operator==(const ContentFile&) const = default;
};

// The one data file that these position deletes are for, if it is known that there is only one.
std::optional<std::string> ReferencedDataFile(const ContentFile& deletes);

// Whether these are equality deletes that apply in every partition.
bool IsGlobalDelete(const TableMetadata& metadata, const ContentFile& deletes);

enum class EntryStatus : uint8_t { kExisting, kAdded, kDeleted };

// Live entries that have been read have a sequence number, though early v2 writers left out the
// file's own. An added entry may be written with no numbers, and then inherits them.
struct ManifestEntry {
  EntryStatus status = EntryStatus::kAdded;
  std::optional<SnapshotId> snapshot_id;
  std::optional<int64_t> sequence_number;  // of the data: this decides which deletes apply
  std::optional<int64_t> file_sequence_number;
  ContentFile file;

  bool is_live() const { return status != EntryStatus::kDeleted; }
  bool operator==(const ManifestEntry&) const = default;
};

// The values of one partition field in one manifest.
struct PartitionSummary {
  bool contains_null = true;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  bool operator==(const PartitionSummary&) const = default;
};

enum class ManifestContent : uint8_t { kData, kDeletes };

// Stands for the sequence number of a commit that has not happened yet.
inline constexpr int64_t kUnassignedSequence = -1;

// An entry of a manifest list.
struct ManifestFile {
  std::string path;
  int64_t length = 0;
  int32_t spec_id = 0;
  ManifestContent content = ManifestContent::kData;
  int64_t sequence_number = 0;
  int64_t min_sequence_number = 0;
  std::optional<SnapshotId> added_snapshot_id;
  // Version 1 may leave the counts unknown.
  std::optional<int64_t> added_files;
  std::optional<int64_t> existing_files;
  std::optional<int64_t> deleted_files;
  std::optional<int64_t> added_rows;
  std::optional<int64_t> existing_rows;
  std::optional<int64_t> deleted_rows;
  std::optional<std::vector<PartitionSummary>> partitions;
  std::optional<std::string> key_metadata;
  std::optional<int64_t> first_row_id;

  std::optional<int64_t> live_files() const;
  bool has_counts() const;
  bool operator==(const ManifestFile&) const = default;
};

std::vector<ManifestFile> ParseManifestList(std::string_view bytes);

// The manifests must have counts, unless the format version is 1.
std::string EncodeManifestList(const std::vector<ManifestFile>& manifests, const Snapshot& snapshot,
                               int format_version);

// What a manifest list would say of a manifest that an early v1 snapshot names directly.
ManifestFile DescribeUnlistedManifest(std::string path, std::string_view bytes);

// The columns whose metrics a reader wants, in order of id; nothing means all of them.
using MetricsSelection = std::optional<std::vector<FieldId>>;

// Calls `visit` with each entry, deleted ones too, after filling in what it inherits. `visit` may
// move from the entry. Throws kCorrupt, possibly after some entries have been visited.
void ParseManifest(std::string_view bytes, const ManifestFile& manifest,
                   const TableMetadata& metadata, const MetricsSelection& selection,
                   const std::function<void(ManifestEntry&)>& visit);

// Builds one manifest in memory, for the snapshot with id `snapshot_id`.
class ManifestEncoder {
 public:
  ManifestEncoder(const TableMetadata& metadata, int32_t spec_id, ManifestContent content,
                  SnapshotId snapshot_id);
  ~ManifestEncoder();

  // Throws kInvalid for an entry that this manifest, in this format version, cannot hold.
  void Add(const ManifestEntry& entry);

  // Roughly the size of the file so far.
  size_t size() const;

  struct Encoded {
    std::string bytes;
    ManifestFile manifest;  // with no path, and kUnassignedSequence where the commit's belongs
  };
  Encoded Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bergy
