#include "iceberg/commit/other_versions.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <ranges>
#include <set>
#include <thread>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/moved_versions.h"
#include "iceberg/commit/commit.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

using enum OtherVersion::Kind;
using Names = std::set<std::string>;

// A metadata file that is younger may be of a commit that is under way, which is waited for.
constexpr int64_t kUnderWayMs = 5000;

// The names of the versions that one records as coming before it, newest first.
std::vector<std::string> Predecessors(const TableMetadata& metadata) {
  std::vector<std::string> names;
  for (const MetadataLogEntry& entry : metadata.metadata_log | std::views::reverse)
    names.push_back(FileName(entry.file));
  const auto adopted = metadata.properties.find(kAdoptedFrom);
  if (names.empty() && adopted != metadata.properties.end()) names.push_back(adopted->second);
  return names;
}

// A table's metadata files, which are known by their names wherever the folder has been moved.
class Folder {
 public:
  explicit Folder(const Table& table) : io_(table.io) {
    Names seen;
    for (const std::string& folder :
         {MetadataFolder(*table.metadata), ParentOf(table.metadata_location)}) {
      if (!seen.insert(NormalForm(folder)).second) continue;
      const size_t prefix = JoinPath(folder, "").size();
      io_->Walk(folder, [&](const StoredFile& file) {
        const std::string name = file.location.substr(prefix);
        if (IsMetadataFile(name) && name.find('/') == std::string::npos) files_[name] = file;
      });
    }
  }

  const std::map<std::string, StoredFile>& files() const { return files_; }

  // Nothing for a view's file, or for half of one, as a writer that dies leaves.
  std::optional<TableState> Read(const std::string& name) const {
    const auto file = files_.find(name);
    if (file == files_.end()) return std::nullopt;
    try {
      return ReadMetadataFile(io_, file->second.location);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
      return std::nullopt;
    }
  }

  // A version and those before it, as far as one that is `known`. A log is short, so the oldest
  // file in each is read for the log before that.
  Names Lineage(TableState version, const Names& known) const {
    Names names = {FileName(version.metadata_location)};
    while (true) {
      std::vector<std::string> log;  // what is new in it, newest first
      for (const std::string& name : Predecessors(*version.metadata)) {
        if (names.insert(name).second) log.push_back(name);
        if (known.contains(name)) return names;
      }
      const auto is_named = [&](const std::string& name) { return names.contains(name); };
      if (known.empty() && std::ranges::all_of(files_ | std::views::keys, is_named)) return names;
      std::optional<TableState> oldest;
      for (; !oldest && !log.empty(); log.pop_back()) oldest = Read(log.back());
      if (!oldest) return names;
      version = *std::move(oldest);
    }
  }

 private:
  std::shared_ptr<FileIO> io_;
  std::map<std::string, StoredFile> files_;
};

// A commit that is tried again keeps its snapshot's id.
bool AddsNoSnapshot(const TableMetadata& other, const TableMetadata& table) {
  if (other.snapshots.empty()) return true;
  const SnapshotId last = std::ranges::max(other.snapshots, {}, &Snapshot::timestamp_ms).id;
  return std::ranges::any_of(table.snapshots, [&](const Snapshot& each) {
    return each.id == last || each.parent_id == last;
  });
}

// One history never gives a sequence number to two snapshots.
bool Contradicts(const TableMetadata& other, const TableMetadata& table) {
  std::map<int64_t, SnapshotId> ids;
  for (const Snapshot& each : table.snapshots) ids[each.sequence_number] = each.id;
  return std::ranges::any_of(other.snapshots, [&](const Snapshot& each) {
    const auto ours = ids.find(each.sequence_number);
    return each.sequence_number > 0 && ours != ids.end() && ours->second != each.id;
  });
}

// Nothing if it has no rows that the table never had. `history` holds the table's own versions.
std::optional<OtherVersion::Kind> KindOf(const TableState& other, const Names& lineage,
                                         const Table& table, const Names& history) {
  const TableMetadata& metadata = *other.metadata;
  if (metadata.uuid != table.metadata->uuid) return kForeign;
  const auto is_ours = [&](const std::string& name) { return history.contains(name); };
  if (std::ranges::none_of(lineage, is_ours)) {
    if (metadata.last_sequence_number > table.metadata->last_sequence_number) return kNext;
    // The files in between have been deleted, so this may be just an old version.
    return Contradicts(metadata, *table.metadata) ? std::optional(kSibling) : std::nullopt;
  }
  const std::string parent = Predecessors(metadata).front();
  if (!is_ours(parent)) return kLost;
  // An adoption changes no rows, and leaves a catalog as far behind as it was.
  if (metadata.metadata_log.empty()) return std::nullopt;
  const bool is_just_adopted =
      table.metadata->metadata_log.empty() && Predecessors(*table.metadata) == std::vector{parent};
  if (is_just_adopted || parent == FileName(table.metadata_location)) return kNext;
  return AddsNoSnapshot(metadata, *table.metadata) ? std::nullopt : std::optional(kSibling);
}

std::vector<OtherVersion> Classify(const Folder& folder, const Table& table,
                                   Neighbours& neighbours) {
  Names history = folder.Lineage(table, {});
  Names explained;
  bool knows_twins = false;
  std::vector<OtherVersion> versions;
  // Names start with a version's number, which may outgrow its zeros.
  std::vector<std::string> names;
  std::ranges::copy(folder.files() | std::views::keys, std::back_inserter(names));
  std::ranges::sort(names, std::greater(), [](const std::string& name) {
    return std::pair(name.find_first_of("-."), std::string_view(name));
  });
  for (const std::string& name : names) {
    if (history.contains(name) || explained.contains(name)) continue;
    neighbours.CheckCancelled();
    const std::optional<TableState> other = folder.Read(name);
    if (!other) continue;
    Names lineage = folder.Lineage(*other, history);
    std::optional<OtherVersion::Kind> kind = KindOf(*other, lineage, table, history);
    if (kind && kind != kForeign && !std::exchange(knows_twins, true)) {
      neighbours.ForEach(
          table, [&](const Neighbour& each) { return each.uuid == table.metadata->uuid; },
          [&](const Table& twin) { history.merge(folder.Lineage(twin, history)); });
      if (history.contains(name)) continue;
      kind = KindOf(*other, lineage, table, history);
    }
    if (kind) {
      OtherVersion& version = versions.emplace_back(*kind, *other);
      for (const std::string& each : lineage) {
        const auto file = folder.files().find(each);
        if (file != folder.files().end() && !history.contains(each))
          version.files.push_back(file->second.location);
      }
    }
    explained.merge(lineage);
  }
  return versions;
}

}  // namespace

std::vector<OtherVersion> FindOtherVersions(const Table& table, Neighbours& neighbours) {
  if (!HasSafetyChecks(*table.metadata)) return {};
  const Folder folder = [&] {
    try {
      return Folder(table);
    } catch (const Error& error) {
      throw error
          .Within("nothing was deleted: cannot look for newer metadata of " + table.FullName())
          .WithHint(kSkipChecksHint);
    }
  }();
  const int64_t deadline = NowMillis() + kUnderWayMs;
  const auto is_under_way = [&](const OtherVersion& version) {
    const StoredFile& file = folder.files().at(FileName(version.state.metadata_location));
    return version.kind == kNext &&
           NowMillis() < std::min(deadline, file.modified_ms + kUnderWayMs);
  };
  // The table is loaded after the listing, so it has every commit of a listed file that is done.
  while (true) {
    std::vector<OtherVersion> versions = Classify(folder, Reload(table), neighbours);
    if (std::ranges::none_of(versions, is_under_way)) return versions;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

std::vector<OtherVersion> RequireCurrent(const Table& table, Neighbours& neighbours) {
  std::vector<OtherVersion> versions = FindOtherVersions(table, neighbours);
  for (const OtherVersion& version : versions) {
    if (version.kind == kNext || version.kind == kLost)
      throw Explain(table, version).Within("nothing was deleted");
  }
  return versions;
}

std::vector<StoredFile> UnloggedVersions(const Table& table) {
  const TableMetadata& metadata = *table.metadata;
  if (std::ssize(metadata.metadata_log) <
      std::max<int64_t>(GetInteger(metadata.properties, property::kPreviousVersions), 1)) {
    return {};
  }
  const Folder folder(table);
  std::set<std::string> names = folder.Lineage(table, {});
  names.erase(FileName(table.metadata_location));
  for (const std::string& logged : Predecessors(metadata)) names.erase(logged);
  std::vector<StoredFile> files;
  for (const auto& [name, file] : folder.files()) {
    if (names.contains(name) && !name.starts_with('v')) files.push_back(file);
  }
  return files;
}

Error Explain(const Table& table, const OtherVersion& version) {
  const char* what = version.kind == kSibling ? "a commit that is not in its history"
                     : version.kind == kNext  ? "newer metadata than its catalog knows"
                                              : "newer metadata, of commits that its catalog lacks";
  return Invalid(
             "the folder of {} has {}, in {}: the catalog was restored from a backup, a second "
             "name for the table was dropped without PURGE{}",
             table.FullName(), what, version.state.metadata_location,
             version.kind == kLost ? ", or another catalog has the table too"
                                   : ", another catalog has the table too, or a commit failed")
      .WithHint(fmt::format(
          "to keep those changes, pass that file to register_table; to discard them, CALL "
          "{}.system.remove_orphan_files({}, discard_other_versions => true)",
          FullName(*table.catalog, {}), Quote(table.FullName(), '\'')));
}

}  // namespace bergy
