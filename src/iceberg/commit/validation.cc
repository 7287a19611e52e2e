#include "iceberg/commit/validation.h"

#include <algorithm>

#include "base/error.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

// The commits on the branch since the change read it.
std::vector<const Snapshot*> Unseen(const Change& change, const TableMetadata& metadata,
                                    std::optional<SnapshotId> read) {
  const Snapshot* head = change.Parent(metadata);
  std::vector<const Snapshot*> line = Ancestry(metadata, head);
  line.erase(std::ranges::find(line, read, IdOf), line.end());
  if ((line.empty() ? IdOf(head) : line.back()->parent_id) != read) {
    throw Error(ErrorCode::kConflict,
                "the state that was read is no longer in the history of {}, which is now {}: it "
                "was rolled back, replaced or expired",
                change.branch, head != nullptr ? fmt::format("at snapshot {}", head->id) : "empty");
  }
  return line;
}

class ConflictFinder {
 public:
  ConflictFinder(const Change& change, const TableMetadata& metadata)
      : change_(change),
        metadata_(metadata),
        scope_(change.read->scope, metadata),
        only_deletes_(change.intent == Intent::kRowDelete),
        serializable_(change.read->isolation == Isolation::kSerializable &&
                      change.intent != Intent::kRewrite),
        minds_removals_(change.remove_matching ||
                        (serializable_ && change.read->uses_unchanged_rows)),
        minds_deletes_(minds_removals_ || change.intent == Intent::kRowUpdate),
        referenced_(change.referenced.begin(), change.referenced.end()) {
    for (const ContentFile& file : change.added) {
      if (file.is_deletion_vector()) vectored_.insert(*file.referenced_data_file);
    }
    for (const ContentFile& file : change.removed) {
      if (file.content != FileContent::kData) continue;
      removed_.insert(file.path);
      removed_partitions_.insert(file.partition);
    }
  }

  // How `entry`, which `other` added or deleted, invalidates the change; null if it does not.
  const char* Find(const Snapshot& other, const ManifestEntry& entry) const {
    const ContentFile& file = entry.file;
    // A rewrite moves rows, and changes none.
    const bool changes_scope = other.operation != "replace" && scope_.Test(file) != Match::kNone;

    if (file.content != FileContent::kData) {
      if (!entry.is_live()) return nullptr;
      if (change_.intent == Intent::kRewrite && file.content == FileContent::kEqualityDeletes) {
        return DefeatsRewrite(change_, metadata_, file) ? "deleted rows that may match, with"
                                                        : nullptr;
      }
      if ((file.is_deletion_vector() && vectored_.contains(*file.referenced_data_file)) ||
          (other.operation != "replace" && !only_deletes_ && AppliesToRemoved(file))) {
        return "deleted rows from the same data file, with";
      }
      return minds_deletes_ && changes_scope ? "deleted rows that may match, with" : nullptr;
    }
    if (entry.is_live()) {
      return serializable_ && changes_scope ? "added rows that may match, in" : nullptr;
    }
    // Rows that are gone anyway need no deleting, but a vector must not outlive its data file.
    const bool is_moot =
        only_deletes_ && other.operation == "delete" && !vectored_.contains(file.path);
    const bool needed = referenced_.contains(file.path) && !is_moot;
    return needed || removed_.contains(file.path) ||
                   (minds_removals_ && scope_.Test(file) != Match::kNone)
               ? "removed data file"
               : nullptr;
  }

 private:
  bool AppliesToRemoved(const ContentFile& deletes) const {
    if (const auto path = ReferencedDataFile(deletes)) return removed_.contains(*path);
    return IsGlobalDelete(metadata_, deletes) ? !removed_.empty()
                                              : removed_partitions_.contains(deletes.partition);
  }

  const Change& change_;
  const TableMetadata& metadata_;
  ScopeFilter scope_;
  bool only_deletes_;
  bool serializable_;
  bool minds_removals_;  // of data files in scope
  bool minds_deletes_;   // of rows in scope
  std::set<std::string> referenced_;
  std::set<std::string> vectored_;
  std::set<std::string> removed_;
  std::set<Partition> removed_partitions_;
};

}  // namespace

void CheckShape(const Change& change, const TableMetadata& metadata) {
  if (change.intent == Intent::kRewrite &&
      !(change.read && std::holds_alternative<std::set<Partition>>(change.read->scope))) {
    throw Invalid("a rewrite must say what it read");
  }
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
    if (file.is_deletion_vector() && !file.referenced_data_file)
      throw refuse("a deletion vector that names no data file");
  }
}

void CheckStillFits(const Schema& written, const TableMetadata& now) {
  if (written == now.schema()) return;
  ForEachField(now.schema().fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    const Field* old = FindField(written.fields, field.id);
    const bool has_parent =
        path.size() == 1 || FindField(written.fields, path[path.size() - 2]->id) != nullptr;
    const bool fits = old == nullptr
                          ? !(has_parent && field.required && field.initial_default.empty())
                          : (old->required || !field.required) &&
                                (field.type.is_nested()
                                     ? old->type.kind == field.type.kind
                                     : old->type == field.type ||
                                           CanPromote(old->type, field.type, now.format_version));
    if (!fits) {
      throw Error(ErrorCode::kConflict,
                  "another commit changed column {} after the rows were written", DottedName(path));
    }
  });
}

void VisitUnseen(const Change& change, const TableState& table, std::optional<SnapshotId> read,
                 const std::function<void(const Snapshot&, const ManifestEntry&)>& visit) {
  for (const Snapshot* other : Unseen(change, *table.metadata, read)) {
    ReadChangedEntries(table, *other, [&](const ManifestEntry& entry) { visit(*other, entry); });
  }
}

bool DefeatsRewrite(const Change& rewrite, const TableMetadata& metadata,
                    const ContentFile& deletes) {
  if (!IsGlobalDelete(metadata, deletes)) {
    return std::get<std::set<Partition>>(rewrite.read->scope).contains(deletes.partition);
  }
  return !rewrite.data_sequence_number &&
         std::ranges::count(rewrite.added, FileContent::kData, &ContentFile::content) > 0;
}

Meanwhile CheckConflicts(const Change& change, const TableState& table,
                         std::optional<SnapshotId> read, bool past_rewrites) {
  Meanwhile meanwhile;
  if (change.intent == Intent::kAppend) return meanwhile;
  const ConflictFinder finder(change, *table.metadata);
  VisitUnseen(change, table, read, [&](const Snapshot& other, const ManifestEntry& entry) {
    if (past_rewrites && OnlyRewrites(other)) {
      meanwhile.has_rewrites = true;
      return;
    }
    if (const char* conflict = finder.Find(other, entry)) {
      throw Error(ErrorCode::kConflict, "snapshot {} ({}) came first, and {} {}", other.id,
                  other.operation, conflict, entry.file.path);
    }
    const bool removes_rows = (entry.file.content == FileContent::kData) != entry.is_live();
    if (removes_rows && !meanwhile.remover) meanwhile.remover = other.id;
  });
  return meanwhile;
}

}  // namespace bergy
