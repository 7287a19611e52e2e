#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "iceberg/scan/file_filter.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Some of a table's rows: those that match a predicate, or those in certain partitions.
using Scope = std::variant<Predicate, std::set<Partition>>;

enum class Isolation : uint8_t { kSerializable, kSnapshot };

// What a change was computed from.
struct ReadSet {
  std::optional<SnapshotId> snapshot_id;  // nothing if the branch was empty
  // A rewrite's is the partitions where a new equality delete would not have the same effect on its
  // output as on its input.
  Scope scope;
  Isolation isolation = Isolation::kSerializable;
  // Rows that the change leaves alone had a part in it, as when a MERGE inserts a key only if it is
  // absent. Then even their removal breaks serializability.
  bool uses_unchanged_rows = false;
};

enum class Intent : uint8_t {
  kAppend,
  kOverwrite,  // replaces whole files, as copy-on-write does
  kRowDelete,  // deletes rows and adds none, so it does not mind that others deleted them too
  kRowUpdate,  // adds delete files, and data files with the rows' new versions
  kRewrite,    // moves rows or deletes to other files, and changes no row
};

// Manifests that list the same live files, as existing ones, in place of others.
struct ManifestSwap {
  std::vector<ManifestFile> removed;  // each must still be in the branch's manifest list
  std::vector<ManifestFile> added;
};

// In the summary of a snapshot that changes no row, though its operation is not `replace`.
inline constexpr const char* kKeepsRows = "bergy.keeps-rows";

// Whether a snapshot only moved rows, or deletes, to other files.
bool OnlyRewrites(const Snapshot& snapshot);

// A change to a table's rows, which becomes one snapshot. The checks that it needs against other
// commits follow from the value, so no caller can forget one.
struct Change {
  Intent intent = Intent::kAppend;
  std::vector<ContentFile> added;
  std::vector<ContentFile> removed;      // each must still be live; see ContentFile::key
  std::optional<Scope> remove_matching;  // files that are only partly in it fail the commit
  std::vector<std::string> referenced;   // the data files that added position deletes are for
  std::optional<ReadSet> read;           // nothing for a blind write
  std::string branch = kMainBranch;
  Properties summary;              // to record with the snapshot
  bool may_create_branch = false;  // from main
  bool stage_only = false;         // the snapshot is made, but the branch stays where it is

  // For rewrites. With the sequence number that was read, the added data files remain subject to
  // the equality deletes that came since. If no data file is added, it is the delete files'.
  std::optional<int64_t> data_sequence_number;
  std::optional<ManifestSwap> manifests;

  // The snapshot that it follows in this state of the table, or null. Throws kConflict if its
  // branch is gone.
  const Snapshot* Parent(const TableMetadata& metadata) const;
};

// FileFilter, for either kind of scope.
class ScopeFilter {
 public:
  // `scope` must outlive the filter.
  ScopeFilter(const Scope& scope, const TableMetadata& metadata);

  bool MayMatch(const ManifestFile& manifest) const;

  // Which of the rows that a data file holds, or that a delete file may apply to, are in the scope.
  Match Test(const ContentFile& file) const;

 private:
  const TableMetadata& metadata_;
  const std::set<Partition>* partitions_;
  FileFilter filter_;
};

}  // namespace bergy
