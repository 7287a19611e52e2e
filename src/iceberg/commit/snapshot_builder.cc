#include "iceberg/commit/snapshot_builder.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/commit/manifest_writer.h"
#include "iceberg/commit/summary.h"
#include "iceberg/io/location.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

// Other writers choose which snapshots to check for conflicts by their operation.
std::string OperationOf(const Change& change) {
  if (change.intent == Intent::kAppend) return "append";
  if (change.intent == Intent::kRewrite) return "replace";
  const auto data_files =
      std::ranges::count(change.added, FileContent::kData, &ContentFile::content);
  if (data_files == 0) return "delete";
  // Incremental and streaming reads see only appends, so a MERGE that just inserts is one.
  const bool only_adds = change.read && data_files == std::ssize(change.added) &&
                         change.removed.empty() && !change.remove_matching;
  return only_adds ? "append" : "overwrite";
}

class Builder {
 public:
  Builder(const TableState& table, const Change& change, SnapshotId id, PendingFiles& files)
      : table_(table),
        metadata_(*table.metadata),
        change_(change),
        files_(files),
        parent_(change.Parent(metadata_)) {
    snapshot_.id = id;
    snapshot_.parent_id = IdOf(parent_);
    snapshot_.sequence_number =
        metadata_.format_version > 1 ? metadata_.last_sequence_number + 1 : 0;
    oldest_data_ = change.data_sequence_number.value_or(snapshot_.sequence_number);
    snapshot_.operation = OperationOf(change);
    snapshot_.schema_id = metadata_.current_schema_id;
    if (change.remove_matching) scope_.emplace(*change.remove_matching, metadata_);
    for (const ContentFile& file : change.removed) {
      // If a delete file that is being superseded has gone, another has taken over its positions.
      to_remove_[file.key()] =
          file.content == FileContent::kData || change.intent != Intent::kRowDelete;
    }
    for (const ContentFile& file : change.added) {
      if (file.is_deletion_vector() && !vectored_.insert(*file.referenced_data_file).second) {
        throw Invalid("cannot add two deletion vectors for data file {}",
                      *file.referenced_data_file);
      }
    }
  }

  Snapshot Build() && {
    const std::vector<ManifestFile> before = ReadManifestList(table_, parent_);
    std::vector<ManifestFile> manifests =
        change_.manifests ? SwapManifests(before) : ChangeFiles(before);
    for (ManifestFile& manifest : manifests) Complete(manifest);
    if (metadata_.format_version >= 3) AssignRowIds(manifests);

    Summarize(before, manifests);
    snapshot_.manifest_list = JoinPath(
        MetadataFolder(metadata_), fmt::format("snap-{}-1-{}.avro", snapshot_.id, RandomUuid()));
    files_.WriteFile(snapshot_.manifest_list,
                     EncodeManifestList(manifests, snapshot_, metadata_.format_version));
    snapshot_.timestamp_ms = NextSnapshotTime(metadata_);
    return std::move(snapshot_);
  }

 private:
  std::vector<ManifestFile> ChangeFiles(const std::vector<ManifestFile>& before) {
    std::vector<ManifestFile> manifests;
    // Data comes first, since removing it may leave deletes with nothing to apply to.
    for (const ManifestContent content : {ManifestContent::kData, ManifestContent::kDeletes}) {
      WriteAdded(content, manifests);
      std::vector<ManifestFile> kept;
      std::ranges::copy_if(before, std::back_inserter(kept), [&](const ManifestFile& manifest) {
        return manifest.content == content && manifest.live_files() != 0;
      });
      std::vector<ManifestFile> wanted;
      std::ranges::copy_if(kept, std::back_inserter(wanted),
                           [&](const ManifestFile& manifest) { return MayLoseEntries(manifest); });
      const TableState ahead = WithReadAhead(table_, wanted);
      for (const ManifestFile& manifest : kept) CarryOver(ahead, manifest, manifests);
    }
    for (const auto& [key, must_be_live] : to_remove_) {
      if (must_be_live)
        throw Error(ErrorCode::kConflict, "another commit has removed {}", std::get<0>(key));
    }
    return MergeManifests(table_, snapshot_, manifests, files_);
  }

  std::vector<ManifestFile> SwapManifests(std::vector<ManifestFile> manifests) const {
    // The new manifests hold the row ids that were inherited, so those must be the same too.
    std::set<std::pair<std::string, std::optional<int64_t>>> missing;
    for (const ManifestFile& each : change_.manifests->removed) {
      missing.emplace(each.path, each.first_row_id);
    }
    std::erase_if(manifests, [&](const ManifestFile& each) {
      return missing.erase({each.path, each.first_row_id}) > 0 || each.live_files() == 0;
    });
    if (!missing.empty()) {
      throw Error(ErrorCode::kConflict, "another commit has replaced {}", missing.begin()->first);
    }
    for (ManifestFile manifest : change_.manifests->added) {
      manifest.added_snapshot_id = snapshot_.id;
      manifest.sequence_number = snapshot_.sequence_number;
      manifests.push_back(std::move(manifest));
    }
    return manifests;
  }

  void WriteAdded(ManifestContent content, std::vector<ManifestFile>& manifests) {
    // Deletes that a compaction carries over are new, and get the snapshot's number.
    const bool keeps_number =
        content == ManifestContent::kData ||
        std::ranges::count(change_.added, FileContent::kData, &ContentFile::content) == 0;
    std::map<int32_t, ManifestWriter> writers;
    for (const ContentFile& file : change_.added) {
      if ((file.content == FileContent::kData) != (content == ManifestContent::kData)) continue;
      const int32_t spec_id = file.partition.spec_id;
      writers.try_emplace(spec_id, metadata_, snapshot_, spec_id, content, files_)
          .first->second.Add(file, keeps_number ? change_.data_sequence_number : std::nullopt);
      summary_.Added(file);
    }
    for (auto& [spec_id, writer] : writers) {
      std::ranges::move(writer.Finish(), std::back_inserter(manifests));
    }
  }

  bool MayLoseEntries(const ManifestFile& manifest) const {
    return !to_remove_.empty() || change_.intent == Intent::kRewrite ||
           (scope_ && scope_->MayMatch(manifest)) ||
           (manifest.content == ManifestContent::kDeletes &&
            !(removed_data_.empty() && vectored_.empty()));
  }

  bool Removes(const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    if (!entry.is_live()) return false;
    if (to_remove_.erase(file.key()) > 0) return true;
    const Match match = scope_ ? scope_->Test(file) : Match::kNone;
    if (file.content != FileContent::kData) {
      const bool is_spent = file.content == FileContent::kEqualityDeletes
                                ? *entry.sequence_number <= oldest_data_
                                : *entry.sequence_number < oldest_data_;
      return match == Match::kAll || is_spent ||
             removed_data_.contains(ReferencedDataFile(file).value_or(""));
    }
    if (match == Match::kSome) {
      throw Invalid("cannot overwrite only some of the rows of {}", file.path)
          .WithHint("it was written under another partition spec; overwrite the whole table");
    }
    return match == Match::kAll;
  }

  // Readers take either one, and so bring back the rows that the other deleted.
  void RequireNoSecondVector(const ContentFile& kept) const {
    if (!kept.is_deletion_vector() || !vectored_.contains(kept.referenced_data_file.value_or("")))
      return;
    throw Error(ErrorCode::kConflict,
                "data file {} already has a deletion vector, in {}, which a new one must replace",
                *kept.referenced_data_file, kept.path);
  }

  // Keeps a manifest of the parent, or rewrites it with the removed files marked as deleted.
  void CarryOver(const TableState& table, const ManifestFile& manifest,
                 std::vector<ManifestFile>& manifests) {
    std::vector<std::pair<ManifestEntry, bool>> entries;
    if (MayLoseEntries(manifest)) {
      ReadManifest(table, manifest, std::nullopt, [&](ManifestEntry& entry) {
        const bool removed = Removes(entry);
        if (entry.is_live() && !removed) RequireNoSecondVector(entry.file);
        entries.emplace_back(std::move(entry), removed);
      });
    }
    if (manifest.content == ManifestContent::kData) {
      // Writers have got the list's own least sequence number wrong, so only entries count.
      if (entries.empty()) oldest_data_ = 0;
      for (const auto& [entry, removed] : entries) {
        if (entry.is_live() && !removed)
          oldest_data_ = std::min(oldest_data_, *entry.sequence_number);
      }
    }
    if (std::ranges::none_of(entries, &std::pair<ManifestEntry, bool>::second)) {
      manifests.push_back(manifest);
      return;
    }
    ManifestWriter writer(metadata_, snapshot_, manifest.spec_id, manifest.content, files_);
    for (auto& [entry, removed] : entries) {
      if (!removed) {
        writer.Keep(std::move(entry));
        continue;
      }
      summary_.Removed(entry.file);
      if (entry.file.content == FileContent::kData) removed_data_.insert(entry.file.path);
      writer.Delete(std::move(entry));
    }
    std::ranges::move(writer.Finish(), std::back_inserter(manifests));
  }

  // Fills in what early v1 writers left out of the list, and later versions require.
  void Complete(ManifestFile& manifest) const {
    if (manifest.has_counts() && manifest.added_snapshot_id) return;
    std::array<int64_t, 3> files{};  // by EntryStatus
    std::array<int64_t, 3> rows{};
    std::optional<SnapshotId> writer;
    ReadManifest(table_, manifest, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
      ++files[static_cast<size_t>(entry.status)];
      rows[static_cast<size_t>(entry.status)] += entry.file.record_count;
      if (entry.status != EntryStatus::kExisting) writer = entry.snapshot_id;
    });
    std::tie(manifest.existing_files, manifest.added_files, manifest.deleted_files) =
        std::tuple_cat(files);
    std::tie(manifest.existing_rows, manifest.added_rows, manifest.deleted_rows) =
        std::tuple_cat(rows);
    if (!manifest.added_snapshot_id) manifest.added_snapshot_id = writer ? writer : IdOf(parent_);
  }

  void AssignRowIds(std::vector<ManifestFile>& manifests) {
    int64_t next = metadata_.next_row_id;
    for (ManifestFile& manifest : manifests) {
      if (manifest.content != ManifestContent::kData || manifest.first_row_id) continue;
      manifest.first_row_id = next;
      next += *manifest.added_rows + *manifest.existing_rows;
    }
    snapshot_.first_row_id = metadata_.next_row_id;
    snapshot_.added_rows = next - metadata_.next_row_id;
  }

  void Summarize(const std::vector<ManifestFile>& before, const std::vector<ManifestFile>& after) {
    Properties& summary = snapshot_.summary;
    summary = summary_.Build(parent_);
    const int64_t created =
        std::ranges::count(after, std::optional(snapshot_.id), &ManifestFile::added_snapshot_id);
    const int64_t kept = std::ssize(after) - created;
    const int64_t live_before = std::ranges::count_if(
        before, [](const ManifestFile& manifest) { return manifest.live_files() != 0; });
    summary["manifests-created"] = std::to_string(created);
    summary["manifests-kept"] = std::to_string(kept);
    summary["manifests-replaced"] = std::to_string(live_before - kept);
    summary.insert(change_.summary.begin(), change_.summary.end());
  }

  const TableState& table_;
  const TableMetadata& metadata_;
  const Change& change_;
  PendingFiles& files_;
  const Snapshot* parent_;
  Snapshot snapshot_;
  SummaryBuilder summary_;
  std::optional<ScopeFilter> scope_;
  std::map<ContentFile::Key, bool> to_remove_;
  int64_t oldest_data_ = 0;  // no data file that stays has a lower sequence number
  std::set<std::string> removed_data_;
  std::set<std::string> vectored_;  // the data files that get a deletion vector
};

}  // namespace

Snapshot BuildSnapshot(const TableState& table, const Change& change, SnapshotId id,
                       PendingFiles& files) {
  return Builder(table, change, id, files).Build();
}

}  // namespace bergy
