#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/spec/manifest.h"
#include "upkeep/file_ranges.h"
#include "upkeep/host.h"

namespace bergy {

struct InspectOptions {
  std::optional<std::string> snapshot;  // an id, a branch or a tag; else the current one
  std::optional<std::string> column;    // whose ranges to show first
};

// A live entry of a manifest.
struct InspectedFile {
  FileContent content = FileContent::kData;
  std::string path;
  std::string format;
  size_t partition = 0;  // its place in Inspection::partitions
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t sequence_number = 0;
  int64_t deleted_rows = 0;  // of a data file, by the position deletes that are for it alone
  bool has_equality_deletes = false;
};

struct InspectedManifest {
  ManifestFile manifest;
  std::vector<InspectedFile> files;
};

struct FileTotals {
  int64_t data_files = 0;
  int64_t data_bytes = 0;
  int64_t rows = 0;  // deleted ones too
  int64_t delete_files = 0;
  int64_t delete_bytes = 0;
  int64_t deleted_rows = 0;      // by position
  int64_t equality_deletes = 0;  // keys, each of which may delete any number of rows
  int64_t files_with_equality_deletes = 0;
};

struct InspectedPartition {
  std::string name;  // such as "day=2026-03-01/region=north"; empty if the spec has no fields
  int32_t spec_id = 0;
  FileTotals totals;
};

struct InspectedColumn {
  std::string name;  // dotted
  Field field;
  bool can_have_bounds = false;
  // Of the data files, in the order of the manifests. A large table has them for some columns only.
  std::optional<FileRanges> ranges;
};

// What the metadata says of one snapshot. Secrets are masked, but text is otherwise as the table
// has it, and need not be UTF-8.
struct Inspection {
  std::string name;
  std::string metadata_file;
  TableMetadata metadata;  // whose current schema is the one that the snapshot is read with
  std::optional<SnapshotId> snapshot_id;
  std::vector<InspectedManifest> manifests;
  std::vector<InspectedPartition> partitions;  // by spec, and then by value
  std::vector<InspectedColumn> columns;        // fields of structs too
  std::optional<size_t> chosen_column;         // nothing if none can have bounds
  FileTotals totals;
  // Otherwise it is an upper bound: position delete files may repeat each other, or name files that
  // are gone.
  bool deleted_rows_are_exact = true;
};

// Reads the table's manifests, and no data or delete file. For `table`, see WithTable.
Inspection Inspect(const Host& host, const Table& table, const InspectOptions& options);

// By sequence number or, in version 1, by time.
std::vector<const Snapshot*> NewestFirst(const TableMetadata& metadata);

// These are as SQL spells them.
std::vector<std::string> PartitionTerms(const TableMetadata& metadata, const PartitionSpec& spec);
std::vector<std::string> SortTerms(const TableMetadata& metadata);

// "data", "position deletes", "deletion vector" or "equality deletes".
const char* KindOf(const InspectedFile& file);

}  // namespace bergy
