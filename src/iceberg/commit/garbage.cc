#include "iceberg/commit/garbage.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "iceberg/catalog/moved_versions.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"

namespace bergy {

void Garbage::Add(FileKind kind, const std::string& location) {
  files_.try_emplace(real_.Of(location), kind, location);
}

bool Garbage::Has(const std::string& location) { return files_.contains(real_.Of(location)); }

void Garbage::Spare(const std::string& location) { files_.erase(real_.Of(location)); }

void Garbage::SpareData(const std::function<bool(const std::string&)>& test) {
  std::erase_if(files_, [&](const auto& file) {
    return file.second.kind == FileKind::kData && test(file.second.location);
  });
}

void Garbage::SpareShared(const Table& table, Neighbours& neighbours,
                          const std::vector<OtherVersion>& versions) {
  const TableMetadata& metadata = *table.metadata;
  std::vector<std::string> own = TableFolders(metadata).All();
  for (std::string& folder : own) folder = real_.Of(folder);
  const auto is_outside = [&](const std::string& location) {
    const std::string path = real_.Of(location);
    return std::ranges::none_of(
        own, [&](const auto& each) { return PathWithin(path, each).has_value(); });
  };
  const bool has_imports = MayHaveImports(metadata);
  if (has_imports) SpareData(is_outside);
  if (files_.empty()) return;

  // An import shares only data files: this table's with one that imports, or those in another
  // table's folders with this one.
  bool has_data = false;
  std::set<std::string> borrowed_from;
  FileNameHashes names;
  for (const auto& [path, file] : files_) {
    names.Add(file.location, real_);
    if (file.kind != FileKind::kData) continue;
    has_data = true;
    if (has_imports || is_outside(file.location)) borrowed_from.insert(ParentOf(path));
  }
  const FileWalk::Visit spare = [this](FileKind /*kind*/, const std::string& file) { Spare(file); };
  neighbours.ForEach(
      table,
      [&](const Neighbour& other) {
        return other.uuid == metadata.uuid ||
               std::ranges::any_of(borrowed_from, [&](const auto& f) { return other.IsNear(f); }) ||
               (has_data && other.has_imports && neighbours.MayUse(other, names));
      },
      [&](const Table& other) { neighbours.VisitFiles(other, spare); });
  for (const OtherVersion& version : versions) {
    if (version.kind != OtherVersion::Kind::kForeign ||
        (has_data && (has_imports || MayHaveImports(*version.state.metadata)))) {
      VisitHeads(version.state, spare);
    }
  }
}

bool Garbage::has_content() const {
  return std::ranges::any_of(files_ | std::views::values,
                             [](const File& file) { return file.kind < FileKind::kManifest; });
}

std::map<FileKind, int64_t> Garbage::Counts() const {
  std::map<FileKind, int64_t> counts;
  for (const File& file : files_ | std::views::values) ++counts[file.kind];
  return counts;
}

std::vector<std::string> Garbage::Locations() const {
  std::vector<std::string> locations;
  for (const File& file : files_ | std::views::values) locations.push_back(file.location);
  std::ranges::sort(locations);
  return locations;
}

void VisitHeads(const TableState& version, const FileWalk::Visit& visit) {
  visit(FileKind::kMetadata, version.metadata_location);
  std::vector<const Snapshot*> heads;
  for (const std::string& ref : version.metadata->refs | std::views::keys)
    heads.push_back(version.metadata->Head(ref));
  // A staged snapshot has no ref.
  if (!version.metadata->snapshots.empty()) heads.push_back(&version.metadata->snapshots.back());
  const auto walk_through = [&](const TableState& state) {
    FileWalk walk([&](FileKind kind, const std::string& file) {
      visit(kind, ActualLocation(*state.io, file));
    });
    walk.Tolerating([](const Error& /*error*/) {});
    walk.Entries(state, walk.Lists(state, heads));
  };
  walk_through(version);
  if (const std::optional<TableState> moved = AsMoved(version)) walk_through(*moved);
}

}  // namespace bergy
