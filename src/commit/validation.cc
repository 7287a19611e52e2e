#include "commit/validation.h"

#include <algorithm>

#include "scan/snapshot_files.h"
#include "util/error.h"

namespace bergy {
namespace {

// The commits on the branch since the change read it.
std::vector<const Snapshot*> Unseen(const Change& change, const TableMetadata& metadata) {
  const std::optional<SnapshotId> read = change.read->snapshot_id;
  std::vector<const Snapshot*> line = Ancestry(metadata, metadata.Head(change.branch));
  line.erase(std::ranges::find(line, read, IdOf), line.end());
  const std::optional<SnapshotId> reached =
      line.empty() ? IdOf(metadata.Head(change.branch)) : line.back()->parent_id;
  if (reached != read) {
    throw Error(ErrorCode::kConflict,
                "the state that was read is no longer in the history of {}: it was rolled back, "
                "replaced or expired",
                change.branch);
  }
  return line;
}

class ConflictFinder {
 public:
  ConflictFinder(const Change& change, const TableMetadata& metadata)
      : change_(change),
        scope_(change.read->scope, metadata),
        referenced_(change.referenced.begin(), change.referenced.end()) {
    for (const ContentFile& file : change.added) {
      if (file.is_deletion_vector()) vectored_.insert(*file.referenced_data_file);
    }
  }

  // How `entry`, which `other` added or deleted, invalidates the change; null if it does not.
  const char* Find(const Snapshot& other, const ManifestEntry& entry) const {
    const ContentFile& file = entry.file;
    const bool in_scope = scope_.Test(file) != Match::kNone;
    const bool overwrites = change_.remove_matching.has_value();
    // A rewrite moves rows, and changes none.
    const bool changes_rows = other.operation != "replace";

    if (file.content != FileContent::kData) {
      if (!entry.is_live()) return nullptr;
      if (file.is_deletion_vector() && vectored_.contains(*file.referenced_data_file)) {
        return "deleted rows from the same data file, with";
      }
      return overwrites && changes_rows && in_scope ? "deleted some of the same rows, with"
                                                    : nullptr;
    }
    if (entry.is_live()) {
      const bool serializable = change_.read->isolation == Isolation::kSerializable;
      return serializable && changes_rows && in_scope ? "added rows that may match, in" : nullptr;
    }
    if (overwrites && in_scope) return "removed data file";
    // Rows that are gone anyway need no deleting.
    return referenced_.contains(file.path) && other.operation != "delete" ? "rewrote data file"
                                                                          : nullptr;
  }

 private:
  const Change& change_;
  ScopeFilter scope_;
  std::set<std::string> referenced_;
  std::set<std::string> vectored_;
};

}  // namespace

void CheckShape(const Change& change, const TableMetadata& metadata) {
  const int version = metadata.format_version;
  for (const ContentFile& file : change.added) {
    const auto refuse = [&](std::string_view kind) {
      return Invalid("cannot add {}: format version {} does not allow {}", file.path, version,
                     kind);
    };
    if (file.partition.values.size() != metadata.spec(file.partition.spec_id).fields.size()) {
      throw Invalid("the partition of {} does not fit spec {}", file.path, file.partition.spec_id);
    }
    if (file.content == FileContent::kData) continue;
    if (change.intent == Intent::kAppend) throw Invalid("an append cannot add delete files");
    if (version == 1) throw refuse("delete files");
    if (file.content != FileContent::kPositionDeletes) continue;
    if (file.is_deletion_vector() && version < 3) throw refuse("deletion vectors");
    if (!file.is_deletion_vector() && version >= 3) throw refuse("new position delete files");
  }
}

void CheckConflicts(const Change& change, const TableState& table) {
  if (!change.read || change.intent == Intent::kAppend) return;
  const ConflictFinder finder(change, *table.metadata);
  for (const Snapshot* other : Unseen(change, *table.metadata)) {
    for (const ManifestFile& manifest : ReadManifestList(table, other)) {
      if (manifest.added_snapshot_id.value_or(other->id) != other->id) continue;
      ReadManifest(table, manifest, std::nullopt, [&](const ManifestEntry& entry) {
        if (entry.status == EntryStatus::kExisting || entry.snapshot_id != other->id) return;
        if (const char* conflict = finder.Find(*other, entry)) {
          throw Error(ErrorCode::kConflict, "snapshot {} ({}) came first, and {} {}", other->id,
                      other->operation, conflict, entry.file.path);
        }
      });
    }
  }
}

}  // namespace bergy
