#include "upkeep/expire/orphans.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <set>
#include <thread>
#include <unordered_map>

#include "base/calendar.h"
#include "base/pause.h"
#include "base/text.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/moved_versions.h"
#include "iceberg/catalog/view_files.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/garbage.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/reading/read_ahead.h"
#include "upkeep/expire/suspects.h"
#include "upkeep/expire/writer_names.h"

namespace bergy {
namespace {

constexpr int64_t kMillisPerDay = kMicrosPerDay / 1000;

// Other engines keep markers, checksums and work in progress under such names. A partition's folder
// may start so too.
bool IsHidden(std::string_view path_within) {
  for (size_t slash = 0; slash != std::string::npos; path_within.remove_prefix(slash + 1)) {
    slash = path_within.find('/');
    const std::string_view part = path_within.substr(0, slash);
    const bool is_partition = slash != std::string::npos && part.find('=') != std::string::npos;
    if ((part.starts_with('.') || part.starts_with('_')) && !is_partition) return true;
  }
  return false;
}

// Runs `own` here, and `lent` on a worker if one is free by then. `lent` is given a function to
// call now and then, which throws if it should stop.
void Alongside(const Host& host, std::string_view activity,
               const std::function<void(const std::function<void()>&)>& lent,
               const std::function<void()>& own) {
  std::atomic<bool> stop = false;
  const std::thread::id owner = std::this_thread::get_id();
  Job job(host.workers, [&] {
    lent([&] {
      if (std::this_thread::get_id() == owner) host.Report(activity, 0);
      if (stop) throw Error(ErrorCode::kCancelled, "interrupted");
    });
  });
  try {
    own();
    for (job.RunIfIdle(); !job.done(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
      host.Report(activity, 0);
  } catch (...) {
    stop = true;
    throw;
  }
  job.Wait();
}

class Finder {
 public:
  Finder(const Host& host, const Table& table, const OrphanRequest& request, Neighbours& neighbours)
      : host_(host),
        neighbours_(neighbours),
        table_(table),
        io_(*table.io),
        folder_(request.folder.empty() ? table.metadata->location
                                       : AbsoluteLocation(request.folder)),
        suspects_(request),
        listed_([this](FileKind /*kind*/, const std::string& file) { suspects_.Clear(file); },
                host.workers),
        moved_(
            [this](FileKind /*kind*/, const std::string& file) {
              suspects_.Clear(ActualLocation(*moved_io_, file));
            },
            host.workers) {
    for (FileWalk* walk : {&listed_, &moved_}) {
      walk->Reporting(
          [this](int64_t files) { host_.Report("Reading other tables' metadata files", files); });
      // A table that was dropped may have lost any of its files.
      walk->Tolerating([](const Error& /*error*/) {});
    }
  }

  // The old files in the folder that the table does not need become suspects, as do those of
  // `more`.
  void FindSuspects(const OrphanRequest& request, int64_t cutoff,
                    const std::vector<StoredFile>& more) {
    std::unordered_map<std::string, std::string> needed;  // by normal form
    const auto note = [&](FileKind kind, const std::string& file) {
      if (kind == FileKind::kMetadata) logged_.insert(NormalForm(file));
      needed.try_emplace(NormalForm(file), file);
    };
    std::vector<std::string> old_files;
    FileWalk walk(note, host_.workers);
    // The table's files are found while the folder is listed.
    const auto head_start = [&](const std::function<void()>& check) {
      try {
        walk.Reporting([&](int64_t /*files*/) { check(); }).Whole(table_);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotFound) throw;
        walk = FileWalk(note, host_.workers);  // snapshots were expired meanwhile
      }
    };
    Alongside(host_, "Reading metadata files", head_start,
              [&] { old_files = List(request, cutoff); });
    for (const StoredFile& file : more) old_files.push_back(file.location);

    // This comes after the listing, so that it sees every commit of a file that was listed.
    table_ = Reload(table_);
    walk.Reporting([&](int64_t files) { host_.Report("Reading metadata files", files); })
        .Whole(table_);
    const TableFolders folders(*table_.metadata);
    for (const std::string& file : old_files) {
      if (!needed.contains(NormalForm(file)) &&
          (!request.only_writer_files || IsWriterFile(file, folders))) {
        suspects_.Add(file);
      }
    }
    for (const auto& [normal, file] : needed) suspects_.Clear(file);
    for (const std::string& folder : {folders.metadata, ParentOf(table_.metadata_location)}) {
      suspects_.Clear(JoinPath(folder, "version-hint.text"));
    }
  }

  // While a commit is in doubt, every metadata file stays, since only they show that it is.
  void ClearSibling(const TableState& version) {
    VisitHeads(version, [&](FileKind /*kind*/, const std::string& file) { suspects_.Clear(file); });
    for (const std::string& file : metadata_files_) suspects_.Clear(file);
  }

  // A renamed table shares its folder with the next one of its old name, and any table may be given
  // a folder within another's. The listing shows those with metadata here, in whichever catalog,
  // and the catalog shows those that keep their metadata elsewhere, or have imported files from
  // here.
  void ClearOtherTables() {
    std::erase_if(metadata_files_,
                  [&](const std::string& file) { return logged_.contains(NormalForm(file)); });
    std::vector<WantedFile> wanted;
    for (const std::string& file : metadata_files_) wanted.push_back({file});
    const std::shared_ptr<FileIO> ahead = ReadingAhead(table_.io, std::move(wanted));
    for (const std::string& file : metadata_files_) {
      if (!suspects_.empty()) ClearIfForeign(*ahead, file);
    }
    RealPaths real;
    const std::string here = real.Of(folder_);
    FileNameHashes names;
    for (const std::string& file : suspects_.Remaining()) names.Add(file, real);
    const auto is_close = [&](const Neighbour& other) {
      return other.uuid == table_.metadata->uuid || other.IsNear(here);
    };
    const auto is_likely = [&](const Neighbour& other) {
      return is_close(other) || (other.has_imports && neighbours_.MayUse(other, names));
    };
    const auto clear = [&](const Table& other) { ClearNeighbour(other); };
    if (!suspects_.empty()) neighbours_.ForEach(table_, is_likely, clear);

    // Only its manifests show that a table once wrote here.
    if (std::ranges::all_of(suspects_.Remaining(), IsMetadataFile)) return;
    neighbours_.ForEach(
        table_,
        [&](const Neighbour& other) {
          return !other.has_imports && !neighbours_.self_contained.contains(other.uuid) &&
                 !is_close(other);
        },
        clear);
  }

  std::vector<std::string> Finish() {
    for (const std::string& file : suspects_.Remaining()) {
      host_.Report("Checking files", 0);
      ClearIfDatabase(file);
    }
    return suspects_.Remaining();
  }

 private:
  // The files that are older than `cutoff`, and not hidden.
  std::vector<std::string> List(const OrphanRequest& request, int64_t cutoff) {
    const std::string prefix = JoinPath(NormalForm(folder_), "");
    std::vector<std::string> old_files;
    int64_t count = 0;
    const auto note = [&](const StoredFile& file) {
      host_.Report("Listing files", ++count);
      const std::string normal = NormalForm(file.location);
      if (!normal.starts_with(prefix) ||
          normal.find("/../", prefix.size() - 1) != std::string::npos)
        return;
      if (IsMetadataFile(normal)) metadata_files_.push_back(file.location);
      if (file.modified_ms < cutoff && !IsHidden(std::string_view(normal).substr(prefix.size()))) {
        old_files.push_back(file.location);
      }
    };
    if (request.listing) {
      std::ranges::for_each(*request.listing, note);
    } else {
      io_.Walk(folder_, note);
    }
    return old_files;
  }

  // Spares a whole folder, unless this table's files are in there too.
  void ClearFolder(const std::string& folder) {
    if (cleared_.insert(folder).second &&
        std::ranges::none_of(TableFolders(*table_.metadata).All(),
                             [&](const std::string& own) { return IsWithin(own, folder); })) {
      suspects_.ClearFolder(folder);
    }
  }

  void ClearFolders(const TableState& other) {
    for (const std::string& folder : TableFolders(*other.metadata).All()) ClearFolder(folder);
  }

  void ClearNeighbour(const Table& other) {
    host_.Report("Reading other tables' metadata files", 0);
    const std::vector<std::string> own = TableFolders(*other.metadata).All();
    bool is_contained = !other.metadata->uuid.empty();
    ClearFolders(other);
    neighbours_.VisitFiles(other, [&](FileKind /*kind*/, const std::string& file) {
      suspects_.Clear(file);
      is_contained = is_contained && std::ranges::any_of(own, [&](const std::string& folder) {
                       return PathWithin(file, folder).has_value();
                     });
    });
    if (is_contained) neighbours_.self_contained.insert(other.metadata->uuid);
  }

  // Its head is enough to tell that a file is this table's, and most are.
  bool StartsAsOurs(FileIO& io, const std::string& file) const {
    constexpr int64_t kHeadSize = 256;
    const std::shared_ptr<InputFile> input = io.Open(file);
    const std::string& uuid = table_.metadata->uuid;
    return !uuid.empty() &&
           input->Read(0, std::min(input->size(), kHeadSize)).find('"' + uuid + '"') !=
               std::string::npos;
  }

  void ClearIfForeign(FileIO& io, const std::string& file) {
    host_.Report("Reading other tables' metadata files", 0);
    const std::string parent = ParentOf(file);
    if (!IsWithin(MetadataFolder(*table_.metadata), parent)) {
      // This may be a view, or a copy of a table.
      ClearFolder(FileName(parent) == "metadata" ? ParentOf(parent) : parent);
    }
    std::optional<TableState> other;
    try {
      if (!StartsAsOurs(io, file)) other = ReadMetadataFile(table_.io, file);
    } catch (const Error& error) {
      // A writer that dies leaves half a file.
      if (error.code() != ErrorCode::kCorrupt && error.code() != ErrorCode::kNotFound) throw;
      // A renamed view shares its folder with the next table of its old name.
      if (IsViewFile(*table_.io, file)) suspects_.Clear(file);
    }
    if (!other || other->metadata->uuid == table_.metadata->uuid) return;
    ClearFolders(*other);
    listed_.Whole(*other);
    if (const std::optional<TableState> moved = AsMoved(*other)) {
      moved_io_ = moved->io;
      moved_.Whole(*moved);
    }
  }

  // A catalog's file, whichever catalog's it is, with the files that SQLite keeps beside it.
  void ClearIfDatabase(const std::string& file) {
    constexpr std::array<std::string_view, 6> kKnown = {".parquet", ".avro", ".orc",
                                                        ".puffin",  ".json", ".stats"};
    if (std::ranges::any_of(kKnown, [&](auto ending) { return file.ends_with(ending); })) return;
    std::string database = file;
    for (const std::string_view ending : {"-journal", "-wal", "-shm"}) {
      if (file.ends_with(ending)) database.resize(file.size() - ending.size());
    }
    constexpr std::string_view kMagic = "SQLite format 3";
    try {
      const std::shared_ptr<InputFile> input = io_.Open(database);
      const int64_t size = std::ssize(kMagic);
      if (input->size() >= size && input->Read(0, size) == kMagic) suspects_.Clear(file);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
    }
  }

  const Host& host_;
  Neighbours& neighbours_;
  Table table_;
  FileIO& io_;
  const std::string folder_;
  Suspects suspects_;
  FileWalk listed_;                          // of tables that the listing shows
  FileWalk moved_;                           // of those among them that name an old place
  std::shared_ptr<FileIO> moved_io_;         // of the one that it is reading
  std::vector<std::string> metadata_files_;  // in the listing, of any age
  std::set<std::string> logged_;
  std::set<std::string> cleared_;
};

// The metadata files of the table's other versions. Once they are gone, the rest are orphans.
std::vector<std::string> FilesToDiscard(const Table& table, Neighbours& neighbours,
                                        int64_t cutoff) {
  std::vector<std::string> files;
  for (const OtherVersion& version : FindOtherVersions(table, neighbours)) {
    // No other kind can still be committed.
    if (version.kind == OtherVersion::Kind::kNext &&
        version.state.metadata->last_updated_ms >= cutoff) {
      throw Invalid("cannot discard {} yet: its commit may be under way",
                    version.state.metadata_location)
          .WithHint("try again after the table's next commit, or when it is past older_than");
    }
    if (version.kind != OtherVersion::Kind::kForeign)
      files.insert(files.end(), version.files.begin(), version.files.end());
  }
  return files;
}

// Returns once a reader that the catalog sent to any of them has had time to read it.
std::vector<StoredFile> SpentVersions(const Host& host, const Table& table, bool dry_run) {
  constexpr int64_t kReadingMs = 5000;
  std::vector<StoredFile> files = UnloggedVersions(table);
  if (files.empty() || dry_run) return files;
  const int64_t replaced = table.metadata->metadata_log.front().timestamp_ms;
  const int64_t now = NowMillis();
  Sleep(std::clamp(replaced, now - kReadingMs, now) + kReadingMs - now, host.check_cancelled);
  return files;
}

}  // namespace

void WarnOfSiblings(const Host& host, const Table& table,
                    const std::vector<OtherVersion>& versions) {
  const auto sibling =
      std::ranges::find(versions, OtherVersion::Kind::kSibling, &OtherVersion::kind);
  if (sibling == versions.end()) return;
  const Error doubt = Explain(table, *sibling);
  host.Warn(fmt::format("{}. The files that it needs stay; {}", doubt.what(), doubt.hint()));
}

std::vector<std::string> RemoveOrphanFiles(const Host& host, const Table& table,
                                           const OrphanRequest& request, Neighbours& neighbours) {
  RequireGarbageCollection(table, "remove orphan files");
  const int64_t now = NowMillis();
  const int64_t cutoff = request.older_than_ms.value_or(now - 3 * kMillisPerDay);
  if (cutoff > now - kMillisPerDay) {
    throw Invalid(
        "older_than must be at least 24 hours ago: a running write's files look like orphans");
  }
  std::vector<std::string> orphans;
  std::vector<OtherVersion> versions;
  if (request.discard_other_versions) {
    orphans = FilesToDiscard(table, neighbours, cutoff);
  } else {
    versions = RequireCurrent(table, neighbours);
  }
  WarnOfSiblings(host, table, versions);
  Finder finder(host, table, request, neighbours);
  const bool is_in_doubt =
      std::ranges::count(versions, OtherVersion::Kind::kSibling, &OtherVersion::kind) > 0;
  finder.FindSuspects(request, cutoff,
                      request.unlogged_versions && !is_in_doubt
                          ? SpentVersions(host, table, request.dry_run)
                          : std::vector<StoredFile>());
  for (const OtherVersion& version : versions) {
    if (version.kind == OtherVersion::Kind::kSibling) finder.ClearSibling(version.state);
  }
  finder.ClearOtherTables();
  std::ranges::move(finder.Finish(), std::back_inserter(orphans));
  std::ranges::sort(orphans);
  orphans.erase(std::ranges::unique(orphans).begin(), orphans.end());
  if (!request.dry_run) DeleteGarbage(host, *table.io, orphans);
  return orphans;
}

}  // namespace bergy
