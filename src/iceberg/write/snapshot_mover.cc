#include "iceberg/write/snapshot_mover.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "base/error.h"
#include "iceberg/codec/relocation.h"
#include "iceberg/commit/file_walk.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/write/moved_deletes.h"

namespace bergy {
namespace {

// Works from the bottom up, since manifests record the sizes of delete files, and lists those of
// manifests.
class Mover {
 public:
  Mover(const TableState& table, MovePlan& plan, PendingFiles& files, const Workers& workers,
        const ProgressReport& report)
      : table_(table), plan_(plan), files_(files), workers_(workers), report_(report) {}

  MovedSnapshots Run(std::vector<Snapshot> snapshots) {
    std::vector<const Snapshot*> listed;
    for (const Snapshot& snapshot : snapshots) {
      listed.push_back(&snapshot);
      if (!snapshot.manifest_list.empty()) lists_.try_emplace(snapshot.manifest_list);
    }
    for (ManifestFile& manifest :
         FileWalk([](FileKind /*kind*/, const std::string& /*path*/) {}, workers_)
             .Reporting([&](int64_t done) { report_("Reading manifest lists", done, 0); })
             .Lists(table_, listed)) {
      Manifest& each = manifests_[manifest.path];
      each.file = std::move(manifest);
    }
    ForEach("Reading manifests", manifests_, &Mover::Survey);
    ForEach("Rewriting delete files", deletes_, &Mover::RewriteDeletes);
    ForEach("Rewriting manifests", manifests_, &Mover::RewriteManifest);
    ForEach("Rewriting manifest lists", lists_, &Mover::RewriteList);
    for (Snapshot& snapshot : snapshots) {
      if (std::string& list = snapshot.manifest_list; !list.empty()) list = lists_.at(list);
      for (std::string& manifest : snapshot.manifests) manifest = manifests_.at(manifest).known_as;
    }
    return {std::move(snapshots), manifest_count_, delete_count_};
  }

 private:
  struct Manifest {
    ManifestFile file;
    bool is_old = false;
    std::string known_as;
    std::optional<int64_t> length;
  };

  struct Deletes {
    ContentFile file;
    bool is_old = false;
    std::string known_as;
    MovedDeletes moved;
  };

  template <typename Value>
  void ForEach(std::string_view activity, std::map<std::string, Value>& map,
               void (Mover::*work)(const std::string&, Value&)) {
    std::vector<std::pair<const std::string, Value>*> items;
    items.reserve(map.size());
    for (auto& item : map) items.push_back(&item);
    const size_t round = 8 * workers_.count;
    for (size_t first = 0; first < items.size(); first += round) {
      report_(activity, static_cast<int64_t>(first), std::ssize(items));
      ParallelFor(workers_, std::min(round, items.size() - first), [&](size_t i) {
        (this->*work)(items[first + i]->first, items[first + i]->second);
      });
    }
  }

  // Finds the position delete files whose new sizes the manifest needs.
  void Survey(const std::string& path, Manifest& manifest) {
    manifest.is_old = plan_.IsOld(path, manifest.file.added_snapshot_id);
    if (manifest.is_old) manifest.length = plan_.SizeAtTarget(path);
    if (manifest.length || manifest.file.content != ManifestContent::kDeletes) return;
    ReadManifest(table_, manifest.file, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
      if (!entry.is_live() || entry.file.content != FileContent::kPositionDeletes) return;
      const bool is_old = plan_.IsOld(entry.file.path, entry.snapshot_id);
      const std::scoped_lock lock(mutex_);
      deletes_.try_emplace(entry.file.path, entry.file, is_old);
    });
  }

  void RewriteDeletes(const std::string& path, Deletes& deletes) {
    const MovePlan::Placement place = plan_.Rewrite(path, deletes.is_old);
    deletes.known_as = place.known_as;
    deletes.moved = MoveDeletes(
        *table_.io, deletes.file, [&](const std::string& data) { return plan_.Mention(data); },
        files_, place.written_at);
    if (deletes.is_old) {
      files_.io().Delete(place.written_at);
      deletes.moved.size = plan_.SizeAtTarget(path).value_or(deletes.moved.size);
    } else {
      ++delete_count_;
    }
  }

  void MovePositionDeletes(ContentFile& file) const {
    const auto found = deletes_.find(file.path);
    const Deletes* rewritten = found != deletes_.end() ? &found->second : nullptr;
    file.path = rewritten != nullptr ? rewritten->known_as : plan_.Mention(file.path);
    if (rewritten != nullptr) file.size = rewritten->moved.size;
    if (auto& data = file.referenced_data_file) data = plan_.Mention(*data);
    const bool exact = rewritten != nullptr && !rewritten->moved.least_path.empty();
    for (ColumnMetrics& paths : file.metrics) {
      if (auto& lower = paths.lower) {
        lower = exact ? rewritten->moved.least_path : plan_.Mention(*lower);
      }
      if (auto& upper = paths.upper) {
        upper = exact ? rewritten->moved.greatest_path : plan_.Mention(*upper);
      }
    }
  }

  void RewriteManifest(const std::string& path, Manifest& manifest) {
    const MovePlan::Placement place = plan_.Rewrite(path, manifest.is_old);
    manifest.known_as = place.known_as;
    if (manifest.length) return;
    if (manifest.file.key_metadata && !manifest.file.key_metadata->empty()) {
      throw Unsupported("{} is encrypted, which is not supported", path);
    }
    const std::string bytes = table_.io->ReadFile(path);
    std::vector<ContentFile> files;
    const auto move = [&](ManifestEntry& entry) {
      ContentFile& file = entry.file;
      if (file.content == FileContent::kPositionDeletes) {
        MovePositionDeletes(file);
      } else if (entry.is_live()) {
        const bool is_old = manifest.is_old || plan_.IsOld(file.path, entry.snapshot_id);
        file.path = plan_.Carry(file.path, is_old);
      } else {
        file.path = plan_.Mention(file.path);
      }
      files.push_back(std::move(file));
    };
    const std::string moved = Within("cannot rewrite manifest " + path, [&] {
      ParseManifest(bytes, manifest.file, *table_.metadata, std::vector{kDeletedFileId}, move);
      return RelocateManifest(bytes, files);
    });
    manifest.length = std::ssize(moved);
    if (manifest.is_old) return;
    files_.WriteFile(place.written_at, moved);
    ++manifest_count_;
  }

  void RewriteList(const std::string& path, std::string& known_as) {
    const std::string bytes = table_.io->ReadFile(path);
    std::vector<ManifestFile> listed = ParseManifestList(bytes);
    for (ManifestFile& each : listed) {
      const Manifest& manifest = manifests_.at(each.path);
      each.path = manifest.known_as;
      each.length = manifest.length.value();
    }
    const MovePlan::Placement place = plan_.Rewrite(path, false);
    files_.WriteFile(place.written_at, RelocateManifestList(bytes, listed));
    known_as = place.known_as;
  }

  const TableState& table_;
  MovePlan& plan_;
  PendingFiles& files_;
  const Workers& workers_;
  const ProgressReport& report_;
  std::atomic<int64_t> manifest_count_ = 0;
  std::atomic<int64_t> delete_count_ = 0;
  // All are by the old location.
  std::map<std::string, std::string> lists_;
  std::map<std::string, Manifest> manifests_;
  std::map<std::string, Deletes> deletes_;
  std::mutex mutex_;  // for `deletes_`, while it is filled
};

}  // namespace

MovedSnapshots MoveSnapshots(const TableState& table, std::vector<Snapshot> snapshots,
                             MovePlan& plan, PendingFiles& files, const Workers& workers,
                             const ProgressReport& report) {
  return Mover(table, plan, files, workers, report).Run(std::move(snapshots));
}

}  // namespace bergy
