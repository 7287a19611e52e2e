#include "frontends/rest/confinement.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/overloaded.h"
#include "base/text.h"
#include "frontends/rest/exchange.h"
#include "iceberg/catalog/copies.h"
#include "iceberg/io/location.h"

namespace bergy::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 255;
constexpr size_t kLongestPath = 3000;

// Where an absolute path with no `..` leads, or will once its folders are made. Empty if that
// cannot be told, as for a link to nothing.
std::string Resolve(const std::string& path) {
  std::error_code failure;
  if (path == "/" || fs::is_symlink(path, failure)) return fs::canonical(path, failure);
  if (failure && failure != std::errc::no_such_file_or_directory) return "";
  const std::string parent = Resolve(ParentOf(path));
  const std::string name = FileName(path);
  return parent.empty() || name == "." ? parent : JoinPath(parent, name);
}

// SQLite keeps the others beside the first. Some file systems ignore letter case.
bool IsCatalogFile(std::string_view name) {
  return std::ranges::any_of(
      std::array{"catalog.db", "catalog.db-journal", "catalog.db-wal", "catalog.db-shm"},
      [&](const char* own) { return EqualsIgnoreCase(name, own); });
}

class ConfinedFileIO final : public FileIO {
 public:
  ConfinedFileIO(Confinement confinement, bool reads_any_metadata)
      : confinement_(std::move(confinement)), reads_any_metadata_(reads_any_metadata) {}

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    const bool is_allowed = reads_any_metadata_ && location.ends_with(".metadata.json");
    return (is_allowed ? *local_ : For(location)).Open(location);
  }
  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    return For(location).Create(location);
  }
  void Delete(const std::string& location) override { For(location).Delete(location); }
  std::vector<std::string> List(const std::string& folder) override {
    return For(folder).List(folder);
  }
  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    For(folder).Walk(folder, visit);
  }

 private:
  FileIO& For(const std::string& location) const {
    confinement_.Require(location);
    return *local_;
  }

  const Confinement confinement_;
  const bool reads_any_metadata_;
  const std::shared_ptr<FileIO> local_ = LocalFileIO();
};

}  // namespace

Confinement::Confinement(const std::string& warehouse)
    : root_(Resolve(NormalForm(AbsoluteLocation(warehouse)))) {
  std::error_code ignored;
  if (root_.empty() || fs::is_regular_file(root_, ignored)) {
    throw Invalid("the warehouse {} is not a folder that can be reached", warehouse);
  }
}

void Confinement::Require(const std::string& location) const {
  const auto refuse = [&](std::string_view reason) {
    return Refusal(403, kForbidden, "cannot use '{}': {}", location, reason);
  };
  const std::string path = NormalForm(location);
  if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
    throw refuse("it is not an absolute path in the warehouse");
  }
  for (const std::string& name : Split(path, '/')) {
    if (name == "..") throw refuse("a path in the warehouse cannot have .. in it");
    if (name.size() > kLongestName || path.size() > kLongestPath) {
      throw Invalid("cannot use '{}': it is too long for a file's name", location);
    }
  }
  const std::string target = Resolve(path);
  const std::string folder = Resolve(ParentOf(path));
  if (target.empty() || folder.empty()) throw refuse("it leads nowhere in the warehouse");
  const std::string prefix = JoinPath(root_, "");
  // If it is a link, reading reaches the target, and deleting reaches the link itself.
  for (const std::string& place : {target, JoinPath(folder, FileName(path))}) {
    if (!place.starts_with(prefix) || place == prefix) {
      throw refuse("it is not inside the warehouse");
    }
    const std::string within = place.substr(prefix.size());
    if (IsCatalogFile(within.substr(0, within.find('/')))) throw refuse("it is the catalog's own");
  }
}

void Confinement::Require(const Properties& properties) const {
  for (const auto& [key, value] : properties) {
    if (key == "location" || IsFolderProperty(key)) Require(value);
  }
}

void Confinement::Require(const Snapshot& snapshot) const {
  if (!snapshot.manifest_list.empty()) Require(snapshot.manifest_list);
  for (const std::string& manifest : snapshot.manifests) Require(manifest);
}

void Confinement::Require(const Update& update) const {
  std::visit(Overloaded{[&](const update::SetLocation& u) { Require(u.location); },
                        [&](const update::SetProperties& u) { Require(u.values); },
                        [&](const update::AddSnapshot& u) { Require(u.snapshot); },
                        [&](const update::SetStatistics& u) { Require(u.file.path); },
                        [&](const update::SetPartitionStatistics& u) { Require(u.file.path); },
                        [](const auto&) {}},
             update);
}

void Confinement::Require(const TableMetadata& table) const {
  Require(table.location);
  Require(table.properties);
  for (const Snapshot& snapshot : table.snapshots) Require(snapshot);
  for (const MetadataLogEntry& entry : table.metadata_log) Require(entry.file);
  for (const StatisticsFile& file : table.statistics) Require(file.path);
  for (const StatisticsFile& file : table.partition_statistics) Require(file.path);
}

std::shared_ptr<FileIO> Confinement::OpenStorage(bool reads_any_metadata) const {
  return std::make_shared<ConfinedFileIO>(*this, reads_any_metadata);
}

}  // namespace bergy::server
