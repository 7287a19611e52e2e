#include "iceberg/write/adoption.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "base/calendar.h"
#include "base/random.h"
#include "iceberg/catalog/copies.h"
#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/moved_versions.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// Writers put a UUID in each name, and upkeep knows their files by the shape.
std::string WithNewUuid(std::string name) {
  const std::string uuid = RandomUuid();
  const auto fits = [](char c, char model) {
    return model == '-' ? c == '-' : std::isxdigit(static_cast<unsigned char>(c)) != 0;
  };
  const auto old = std::ranges::search(name, uuid, fits);
  if (old.empty()) return uuid + '-' + name;
  std::ranges::copy(uuid, old.begin());
  return name;
}

class Adoption final : public MovePlan {
 public:
  Adoption(const MovedFolder& folder, std::string metadata_folder)
      : folder_(folder), metadata_folder_(std::move(metadata_folder)) {}

  bool shares_files() const { return shares_files_; }

  std::string Carry(const std::string& location, bool /*is_old*/) override {
    std::string moved = Mention(location);
    if (moved != location && Scheme(moved) == "file" && !IsLocalFile(moved) &&
        IsLocalFile(location)) {
      throw NotFound("the copy lacks {}, which the original has", NormalForm(moved));
    }
    return moved;
  }

  // A purge also deletes the files that manifests only mention.
  std::string Mention(const std::string& location) override {
    std::string moved = folder_.Move(location);
    if (IsShared(ParentOf(moved))) shares_files_ = true;
    return moved;
  }

  Placement Rewrite(const std::string& location, bool /*is_old*/) override {
    const std::string beside = ParentOf(folder_.Move(location));
    const std::string moved =
        JoinPath(IsShared(beside) ? metadata_folder_ : beside, WithNewUuid(FileName(location)));
    return {moved, moved};
  }

 private:
  bool IsShared(const std::string& folder) {
    if (!folder_.is_copy) return false;
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = is_shared_.try_emplace(folder);
    if (is_new) known->second = !folder_.Holds(folder);
    return known->second;
  }

  const MovedFolder& folder_;
  const std::string metadata_folder_;
  std::atomic<bool> shares_files_ = false;
  std::mutex mutex_;
  std::map<std::string, bool> is_shared_;  // by folder
};

std::optional<TableMetadata> AdoptTable(const Workers& workers, const ProgressReport& report,
                                        const TableState& table, const MovedFolder& folder,
                                        PendingFiles& files) {
  TableMetadata next = *table.metadata;
  MoveFolders(folder, next.location, next.properties);
  const bool lies_here = folder.is_copy
                             ? folder.Holds(next.location) && folder.Holds(MetadataFolder(next)) &&
                                   folder.Holds(DataFolder(next))
                             : next != *table.metadata;
  if (!lies_here) return std::nullopt;

  Adoption plan(folder, MetadataFolder(next));
  const ProgressReport silence = [](std::string_view /*activity*/, int64_t, int64_t) {};
  next.snapshots = MoveSnapshots(table, std::move(next.snapshots), plan, files, workers,
                                 report ? report : silence)
                       .snapshots;
  for (auto* statistics : {&next.statistics, &next.partition_statistics}) {
    for (StatisticsFile& file : *statistics) file.path = plan.Carry(file.path, false);
  }
  if (plan.shares_files()) next.properties[std::string(property::kGcEnabled.name)] = "false";
  // Earlier versions name the original's files, and Spark's purge follows their logs.
  next.metadata_log.clear();
  next.properties[kAdoptedFrom] = FileName(table.metadata_location);
  next.last_updated_ms = std::max(NowMillis(), next.last_updated_ms + 1);
  return next;
}

}  // namespace

std::vector<Notice> AdoptCopies(Catalog& catalog, const TableName* table, const Workers& workers,
                                const ProgressReport& report) {
  auto* adopting = dynamic_cast<AdoptingCatalog*>(&catalog);
  if (adopting == nullptr) return {};
  return adopting->Adopt(table, std::bind_front(AdoptTable, std::cref(workers), std::cref(report)));
}

TableState RegisterCopy(Catalog& catalog, const TableName& name, const std::string& metadata_file,
                        const Workers& workers, const ProgressReport& report) {
  // A server reads the file itself, perhaps where its client cannot.
  if (dynamic_cast<AdoptingCatalog*>(&catalog) == nullptr)
    return catalog.RegisterTable(name, metadata_file);
  const TableState named = catalog.LoadTable(name);
  TableState copy = ReadMetadataFile(named.io, metadata_file);
  const std::optional<MovedFolder> folder =
      named.metadata->is_blank() ? FindCopy(copy) : std::nullopt;
  if (!folder) return catalog.RegisterTable(name, metadata_file);

  PendingFiles files(named.io);
  copy.io = RelocatedFileIO(named.io, folder->origins[0], folder->target);
  const std::optional<TableMetadata> next = AdoptTable(workers, report, copy, *folder, files);
  if (!next) {
    throw Invalid("cannot register the copy in {}: a link in it leads to the original's files",
                  folder->target);
  }
  const std::string adopted = WriteMetadataAfter(metadata_file, *next, files);
  CommitFiles(files, [&] { copy = catalog.RegisterTable(name, adopted); });
  return copy;
}

}  // namespace bergy
