#include "maintain/move_table.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include "catalog/metadata_files.h"
#include "commit/file_walk.h"
#include "format/compression.h"
#include "format/metadata_json.h"
#include "format/relocation.h"
#include "io/location.h"
#include "maintain/moved_deletes.h"
#include "scan/snapshot_files.h"
#include "util/error.h"
#include "util/random.h"
#include "util/text.h"

namespace bergy {
namespace {

// Changes the prefix of locations, however the two spell it.
class Prefixes {
 public:
  explicit Prefixes(const MoveRequest& request)
      : sources_{JoinPath(NormalForm(request.source_prefix), ""),
                 JoinPath(NormalForm(AbsoluteLocation(request.source_prefix)), "")},
        target_(Scheme(request.target_prefix).empty() ? AbsoluteLocation(request.target_prefix)
                                                      : request.target_prefix) {
    if (JoinPath(NormalForm(target_), "") == sources_[1]) {
      throw Invalid("source_prefix and target_prefix are the same");
    }
  }

  // The same place under another prefix.
  std::string Under(const std::string& prefix, const std::string& location) const {
    const std::optional<std::string> rest = Rest(location);
    if (!rest) throw Invalid("{} is not under source_prefix", location);
    std::string moved = JoinPath(prefix, *rest);
    moved.pop_back();
    return moved;
  }

  std::string Move(const std::string& location) const { return Under(target_, location); }

  // For mentions of files that the table may have long since given up.
  std::string MoveIfUnder(const std::string& location) const {
    return Rest(location) ? Move(location) : location;
  }

 private:
  // It ends with a slash, or is empty.
  std::optional<std::string> Rest(const std::string& location) const {
    const std::string normal = JoinPath(NormalForm(location), "");
    for (const std::string& source : sources_) {
      if (normal.starts_with(source)) return normal.substr(source.size());
    }
    return std::nullopt;
  }

  std::vector<std::string> sources_;
  std::string target_;
};

// The table's metadata files that are known, oldest first.
std::vector<std::string> Versions(const TableState& table) {
  std::vector<std::string> versions;
  for (const MetadataLogEntry& entry : table.metadata->metadata_log) versions.push_back(entry.file);
  versions.push_back(table.metadata_location);
  return versions;
}

size_t FindVersion(const std::vector<std::string>& versions, const std::string& version) {
  const auto found = std::ranges::find_if(versions, [&](const std::string& file) {
    return FileName(file) == version || NormalForm(file) == NormalForm(version);
  });
  if (found != versions.end()) return found - versions.begin();
  throw NotFound("version '{}' is not in the table's metadata log", version)
      .WithHint("the metadata_log_entries table lists the versions");
}

std::string CsvField(const std::string& text) {
  return text.find_first_of(",\"\r\n") == std::string::npos ? text : Quote(text, '"');
}

// Works from the bottom up, since manifests record the sizes of delete files, and lists those of
// manifests. A file is old if the target has it from the start version.
class Mover {
 public:
  Mover(const Host& host, TableState end, const Prefixes& prefixes, std::string staging)
      : host_(host),
        end_(std::move(end)),
        io_(*end_.io),
        prefixes_(prefixes),
        staging_(std::move(staging)),
        staged_(end_.io) {}

  // Some of the start version's snapshots may have expired, which at worst has files copied again.
  void StartFrom(const TableState& start) {
    for (const Snapshot& snapshot : start.metadata->snapshots) old_snapshots_.insert(snapshot.id);
    FileWalk([&](FileKind /*kind*/, const std::string& path) { old_files_.insert(path); },
             host_.workers)
        .Tolerating([](const Error& /*error*/) {})
        .Reporting([&](int64_t done) { host_.Report("Reading the start version", done); })
        .Whole(start);
    old_files_.insert(start.metadata_location);
  }

  StagedMove Run(bool create_file_list) {
    StageVersion(end_.metadata_location);
    std::vector<const Snapshot*> snapshots;
    for (const Snapshot& snapshot : end_.metadata->snapshots) {
      if (!old_snapshots_.contains(snapshot.id)) snapshots.push_back(&snapshot);
    }
    const std::vector<ManifestFile> manifests =
        FileWalk([](FileKind /*kind*/, const std::string& /*path*/) {}, host_.workers)
            .Reporting([&](int64_t done) { host_.Report("Reading manifest lists", done); })
            .Lists(end_, snapshots);
    ForEach("Reading manifests", manifests, [&](const ManifestFile& each) { Survey(each); });
    ForEach("Rewriting delete files", Values(deletes_), [&](Deletes* each) { Rewrite(*each); });
    ForEach("Rewriting manifests", manifests, [&](const ManifestFile& each) { Rewrite(each); });
    ForEach("Rewriting manifest lists", snapshots, [&](const Snapshot* each) { Rewrite(*each); });
    StageEarlierVersions();
    for (const auto* files : {&end_.metadata->statistics, &end_.metadata->partition_statistics}) {
      for (const StatisticsFile& file : *files) {
        if (!old_files_.contains(file.path)) PlanCopy(file.path, file.path);
      }
    }
    StagedMove result{FileName(end_.metadata_location), std::nullopt, manifest_count_,
                      delete_count_};
    if (create_file_list) result.file_list = WriteFileList();
    staged_.Keep();
    return result;
  }

 private:
  struct Deletes {
    ContentFile file;
    bool is_old = false;
    MovedDeletes moved;  // less its bytes
    int64_t size = 0;
  };

  static std::vector<Deletes*> Values(std::map<std::string, Deletes>& map) {
    std::vector<Deletes*> values;
    values.reserve(map.size());
    for (auto& [path, value] : map) values.push_back(&value);
    return values;
  }

  template <typename Item, typename Work>
  void ForEach(std::string_view activity, const std::vector<Item>& items, const Work& work) {
    const size_t round = 8 * host_.workers.count;
    for (size_t first = 0; first < items.size(); first += round) {
      host_.Report(activity, static_cast<int64_t>(first), std::ssize(items));
      ParallelFor(host_.workers, std::min(round, items.size() - first),
                  [&](size_t i) { work(items[first + i]); });
    }
  }

  bool IsOld(const std::string& path, std::optional<SnapshotId> added_by) const {
    return old_files_.contains(path) || (added_by && old_snapshots_.contains(*added_by));
  }

  // The size of an old file at the target, if that can be seen from here. It may differ from the
  // size that a rewrite would have now, if another program or release wrote it.
  std::optional<int64_t> SizeAtTarget(const std::string& path) {
    try {
      if (target_is_visible_) return io_.Open(prefixes_.Move(path))->size();
    } catch (const Error&) {
      target_is_visible_ = false;
    }
    return std::nullopt;
  }

  void PlanCopy(const std::string& from, const std::string& original) {
    std::string to = prefixes_.Move(original);
    const std::scoped_lock lock(mutex_);
    copies_[std::move(to)] = from;
  }

  void Stage(const std::string& original, std::string_view bytes) {
    const std::string location = prefixes_.Under(staging_, original);
    try {
      staged_.WriteFile(location, bytes);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kAlreadyExists) throw;
      throw Error(error).WithHint("give an empty folder as staging_location");
    }
    PlanCopy(location, original);
  }

  // Finds the position delete files whose new sizes the manifest needs.
  void Survey(const ManifestFile& manifest) {
    if (IsOld(manifest.path, manifest.added_snapshot_id)) {
      if (const std::optional<int64_t> size = SizeAtTarget(manifest.path)) {
        const std::scoped_lock lock(mutex_);
        lengths_[manifest.path] = *size;
        return;
      }
    }
    if (manifest.content != ManifestContent::kDeletes) return;
    ReadManifest(end_, manifest, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
      if (!entry.is_live() || entry.file.content != FileContent::kPositionDeletes) return;
      const std::scoped_lock lock(mutex_);
      deletes_.try_emplace(entry.file.path, entry.file, IsOld(entry.file.path, entry.snapshot_id));
    });
  }

  void Rewrite(Deletes& deletes) {
    const std::string& path = deletes.file.path;
    deletes.moved = MoveDeletes(
        io_, deletes.file, [&](const std::string& data) { return prefixes_.MoveIfUnder(data); });
    const std::string bytes = std::exchange(deletes.moved.bytes, {});
    deletes.size = (deletes.is_old ? SizeAtTarget(path) : std::nullopt).value_or(bytes.size());
    if (deletes.is_old) return;
    Stage(path, bytes);
    ++delete_count_;
  }

  void MovePositionDeletes(ContentFile& file, bool is_live) const {
    const Deletes* rewritten = is_live ? &deletes_.at(file.path) : nullptr;
    if (rewritten != nullptr) file.size = rewritten->size;
    if (auto& data = file.referenced_data_file) data = prefixes_.MoveIfUnder(*data);
    for (ColumnMetrics& paths : file.metrics) {
      const bool exact = rewritten != nullptr && !rewritten->moved.least_path.empty();
      if (auto& lower = paths.lower) {
        lower = exact ? rewritten->moved.least_path : prefixes_.MoveIfUnder(*lower);
      }
      if (auto& upper = paths.upper) {
        upper = exact ? rewritten->moved.greatest_path : prefixes_.MoveIfUnder(*upper);
      }
    }
  }

  void Rewrite(const ManifestFile& manifest) {
    if (const std::scoped_lock lock(mutex_); lengths_.contains(manifest.path)) return;
    if (manifest.key_metadata && !manifest.key_metadata->empty()) {
      throw Unsupported("{} is encrypted, which is not supported", manifest.path);
    }
    const bool is_old = IsOld(manifest.path, manifest.added_snapshot_id);
    const std::string bytes = io_.ReadFile(manifest.path);
    std::vector<ContentFile> files;
    const auto move = [&](ManifestEntry& entry) {
      ContentFile& file = entry.file;
      if (file.content == FileContent::kPositionDeletes) {
        MovePositionDeletes(file, entry.is_live());
      } else if (!is_old && entry.is_live() && !IsOld(file.path, entry.snapshot_id)) {
        PlanCopy(file.path, file.path);
      }
      file.path = entry.is_live() ? prefixes_.Move(file.path) : prefixes_.MoveIfUnder(file.path);
      files.push_back(std::move(file));
    };
    const std::string moved = Within("cannot rewrite manifest " + manifest.path, [&] {
      ParseManifest(bytes, manifest, *end_.metadata, std::vector{kDeletedFileId}, move);
      return RelocateManifest(bytes, files);
    });
    if (!is_old) {
      Stage(manifest.path, moved);
      ++manifest_count_;
    }
    const std::scoped_lock lock(mutex_);
    lengths_[manifest.path] = std::ssize(moved);
  }

  void Rewrite(const Snapshot& snapshot) {
    if (snapshot.manifest_list.empty()) return;
    const std::string bytes = io_.ReadFile(snapshot.manifest_list);
    std::vector<ManifestFile> manifests = ParseManifestList(bytes);
    for (ManifestFile& manifest : manifests) {
      manifest.length = lengths_.at(manifest.path);
      manifest.path = prefixes_.Move(manifest.path);
    }
    Stage(snapshot.manifest_list, RelocateManifestList(bytes, manifests));
  }

  void StageVersion(const std::string& location) {
    const std::string bytes = io_.ReadFile(location);
    TableMetadata metadata =
        Within("cannot read table metadata " + location, [&] { return ParseTableMetadata(bytes); });
    const auto move = [&](std::string& path) { path = prefixes_.Move(path); };
    move(metadata.location);
    for (const char* key : {"write.data.path", "write.metadata.path", "write.object-storage.path",
                            "write.folder-storage.path"}) {
      if (metadata.properties.contains(key)) move(metadata.properties[key]);
    }
    for (Snapshot& snapshot : metadata.snapshots) {
      if (!snapshot.manifest_list.empty()) move(snapshot.manifest_list);
      std::ranges::for_each(snapshot.manifests, move);
    }
    std::ranges::for_each(metadata.metadata_log, move, &MetadataLogEntry::file);
    std::ranges::for_each(metadata.statistics, move, &StatisticsFile::path);
    std::ranges::for_each(metadata.partition_statistics, move, &StatisticsFile::path);
    const std::string json = TableMetadataToJson(metadata);
    Stage(location, IsGzip(bytes) ? Compress(Codec::kGzip, json) : json);
  }

  // They are only history, so one that has been deleted is passed over.
  void StageEarlierVersions() {
    ForEach("Rewriting metadata", end_.metadata->metadata_log, [&](const MetadataLogEntry& entry) {
      try {
        if (!old_files_.contains(entry.file)) StageVersion(entry.file);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotFound) throw;
      }
    });
  }

  // It replaces the list of an earlier run.
  std::string WriteFileList() {
    std::string csv;
    for (const auto& [to, from] : copies_) csv += CsvField(from) + ',' + CsvField(to) + '\n';
    std::string location = JoinPath(staging_, "file-list");
    io_.Delete(location);
    staged_.WriteFile(location, csv);
    return location;
  }

  const Host& host_;
  const TableState end_;
  FileIO& io_;
  const Prefixes& prefixes_;
  const std::string staging_;
  PendingFiles staged_;
  std::unordered_set<std::string> old_files_;
  std::set<SnapshotId> old_snapshots_;
  std::atomic<bool> target_is_visible_ = true;
  std::atomic<int64_t> manifest_count_ = 0;
  std::atomic<int64_t> delete_count_ = 0;
  std::mutex mutex_;                           // for the maps, in the steps that fill them
  std::map<std::string, Deletes> deletes_;     // by old location
  std::map<std::string, int64_t> lengths_;     // of manifests, by old location
  std::map<std::string, std::string> copies_;  // from where, by new location
};

}  // namespace

StagedMove StageMove(const Host& host, const Table& table, const MoveRequest& request) {
  const Prefixes prefixes(request);
  const std::vector<std::string> versions = Versions(table);
  const size_t end =
      request.end_version ? FindVersion(versions, *request.end_version) : versions.size() - 1;
  const std::string staging = request.staging ? AbsoluteLocation(*request.staging)
                                              : JoinPath(MetadataFolder(*table.metadata),
                                                         "copy-table-staging-" + RandomUuid());
  Mover mover(host, ReadMetadataFile(table.io, versions[end]), prefixes, staging);
  if (request.start_version) {
    const size_t start = FindVersion(versions, *request.start_version);
    if (start > end) throw Invalid("start_version comes after end_version");
    mover.StartFrom(ReadMetadataFile(table.io, versions[start]));
  }
  return mover.Run(request.create_file_list);
}

}  // namespace bergy
