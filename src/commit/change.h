#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "format/manifest.h"
#include "scan/file_filter.h"

namespace bergy {

// Some of a table's rows: those that match a predicate, or those in certain partitions.
using Scope = std::variant<Predicate, std::set<Partition>>;

enum class Isolation : uint8_t { kSerializable, kSnapshot };

// What a change was computed from.
struct ReadSet {
  std::optional<SnapshotId> snapshot_id;  // nothing if the branch was empty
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
};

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
  Properties summary;  // to record with the snapshot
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
