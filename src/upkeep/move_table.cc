#include "upkeep/move_table.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_set>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/catalog/copies.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/commit/file_walk.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/write/snapshot_mover.h"

namespace bergy {
namespace {

// Changes the prefix of locations, however the two spell it.
class Prefixes {
 public:
  explicit Prefixes(const MoveRequest& request)
      : sources_{request.source_prefix, AbsoluteLocation(request.source_prefix)},
        target_(Scheme(request.target_prefix).empty() ? AbsoluteLocation(request.target_prefix)
                                                      : request.target_prefix) {
    if (NormalForm(target_) == NormalForm(sources_[1])) {
      throw Invalid("source_prefix and target_prefix are the same");
    }
  }

  // The same place under another prefix.
  std::string Under(const std::string& prefix, const std::string& location) const {
    const std::optional<std::string> rest = Rest(location);
    if (!rest) throw Invalid("{} is not under source_prefix", location);
    return LocationWithin(prefix, *rest);
  }

  std::string Move(const std::string& location) const { return Under(target_, location); }

  // For mentions of files that the table may have long since given up.
  std::string MoveIfUnder(const std::string& location) const {
    return Rest(location) ? Move(location) : location;
  }

 private:
  std::optional<std::string> Rest(const std::string& location) const {
    for (const std::string& source : sources_) {
      if (std::optional<std::string> rest = PathWithin(location, source)) return rest;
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

// A file is old if the target has it from the start version.
class Mover final : public MovePlan {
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
    std::vector<Snapshot> snapshots = end_.metadata->snapshots;
    std::erase_if(snapshots,
                  [&](const Snapshot& each) { return old_snapshots_.contains(each.id); });
    const MovedSnapshots moved = InEmptyFolder([&] {
      return MoveSnapshots(end_, std::move(snapshots), *this, staged_, host_.workers,
                           std::bind_front(&Host::Report, &host_));
    });
    StageEarlierVersions();
    for (const auto* files : {&end_.metadata->statistics, &end_.metadata->partition_statistics}) {
      for (const StatisticsFile& file : *files) Carry(file.path, old_files_.contains(file.path));
    }
    StagedMove result{FileName(end_.metadata_location), std::nullopt, moved.manifests,
                      moved.delete_files};
    if (create_file_list) result.file_list = WriteFileList();
    staged_.Keep();
    return result;
  }

  std::string Carry(const std::string& location, bool is_old) override {
    if (!is_old) PlanCopy(location, location);
    return prefixes_.Move(location);
  }

  std::string Mention(const std::string& location) override {
    return prefixes_.MoveIfUnder(location);
  }

  Placement Rewrite(const std::string& location, bool is_old) override {
    const std::string staged =
        is_old ? JoinPath(staging_, RandomUuid()) : prefixes_.Under(staging_, location);
    if (!is_old) PlanCopy(staged, location);
    return {staged, prefixes_.Move(location)};
  }

  bool IsOld(const std::string& path, std::optional<SnapshotId> added_by) override {
    return old_files_.contains(path) || (added_by && old_snapshots_.contains(*added_by));
  }

  // It may differ from the size that a rewrite would have now, if another program or release wrote
  // it.
  std::optional<int64_t> SizeAtTarget(const std::string& path) override {
    try {
      if (target_is_visible_) return io_.Open(prefixes_.Move(path))->size();
    } catch (const Error&) {
      target_is_visible_ = false;
    }
    return std::nullopt;
  }

 private:
  void PlanCopy(const std::string& from, const std::string& original) {
    std::string to = prefixes_.Move(original);
    const std::scoped_lock lock(mutex_);
    copies_[std::move(to)] = from;
  }

  template <typename Work>
  static std::invoke_result_t<Work> InEmptyFolder(const Work& work) {
    try {
      return work();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kAlreadyExists) throw;
      throw Error(error).WithHint("give an empty folder as staging_location");
    }
  }

  void StageVersion(const std::string& location) {
    const std::string bytes = io_.ReadFile(location);
    TableMetadata metadata =
        Within("cannot read table metadata " + location, [&] { return ParseTableMetadata(bytes); });
    const auto move = [&](std::string& path) { path = prefixes_.Move(path); };
    move(metadata.location);
    for (auto& [key, value] : metadata.properties) {
      if (IsFolderProperty(key)) move(value);
    }
    metadata.snapshots.Edit([&](std::vector<Snapshot>& all) {
      for (Snapshot& snapshot : all) {
        if (!snapshot.manifest_list.empty()) move(snapshot.manifest_list);
        std::ranges::for_each(snapshot.manifests, move);
      }
    });
    std::ranges::for_each(metadata.metadata_log, move, &MetadataLogEntry::file);
    std::ranges::for_each(metadata.statistics, move, &StatisticsFile::path);
    std::ranges::for_each(metadata.partition_statistics, move, &StatisticsFile::path);
    const std::string json = TableMetadataToJson(metadata);
    InEmptyFolder([&] {
      staged_.WriteFile(Rewrite(location, false).written_at,
                        IsGzip(bytes) ? Compress(Codec::kGzip, json) : json);
    });
  }

  // They are only history, so one that has been deleted is passed over.
  void StageEarlierVersions() {
    const std::vector<MetadataLogEntry>& log = end_.metadata->metadata_log;
    host_.Report("Rewriting metadata", 0, std::ssize(log));
    ParallelFor(host_.workers, log.size(), [&](size_t i) {
      try {
        if (!old_files_.contains(log[i].file)) StageVersion(log[i].file);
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
  std::mutex mutex_;                           // for `copies_`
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
