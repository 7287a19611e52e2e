#include "iceberg/catalog/hadoop/hadoop_catalog.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/catalog/copies.h"
#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// The locations of a table's metadata files, by their number.
using Versions = std::multimap<int64_t, std::string>;

// The 3 of "v3.metadata.json".
std::optional<int64_t> NumberOf(std::string_view name) {
  if (!name.starts_with('v') || !IsMetadataFile(name)) return std::nullopt;
  const std::string_view suffix = name.substr(name.find('.'));
  if (suffix != ".metadata.json" && suffix != ".gz.metadata.json" && suffix != ".metadata.json.gz")
    return std::nullopt;
  const std::optional<int64_t> number = ParseInteger(name.substr(1, name.find('.') - 1));
  return number >= 0 && number < INT32_MAX ? number : std::nullopt;
}

// Java takes names for folders as they are, so they cannot be escaped. Any that is not one step
// down from its parent names nothing.
bool IsOneStep(const std::string& name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\\\0", 3)) == std::string::npos;
}

Namespace PathOf(const TableName& table) {
  Namespace path = table.space;
  path.push_back(table.name);
  return path;
}

class HadoopCatalog final : public Catalog, public AdoptingCatalog {
 public:
  HadoopCatalog(std::string name, std::string warehouse, std::shared_ptr<FileIO> io)
      : name_(std::move(name)), warehouse_(std::move(warehouse)), io_(std::move(io)) {}

  const std::string& name() const override { return name_; }

  std::vector<Namespace> ListNamespaces(const Namespace& parent) override {
    std::vector<Namespace> children;
    for (std::string& child : Children(parent, false))
      children.push_back(PathOf({parent, std::move(child)}));
    return children;
  }

  std::optional<Properties> LoadNamespace(const Namespace& space) override {
    if (space.empty() || !MayBeNamespace(space) || !FolderExists(*io_, Folder(space)))
      return std::nullopt;
    return Properties{};
  }

  void CreateNamespace(const Namespace& space, const Properties& properties) override {
    if (LoadNamespace(space)) {
      throw Error(ErrorCode::kAlreadyExists, "namespace {} already exists", FullName(*this, space));
    }
    if (!properties.empty()) Refuse("keep a namespace's properties");
    MakeWritableFolder(NamespaceLocation(space));
  }

  void UpdateNamespace(const Namespace& space, const Properties& set,
                       const std::vector<std::string>& remove) override {
    RequireNamespace(space);
    if (!set.empty() || !remove.empty()) Refuse("keep a namespace's properties");
  }

  void DropNamespace(const Namespace& space) override {
    RequireNamespace(space);
    MakeWritableFolder(Folder(space));
    if (!DeleteEmptyFolder(*io_, Folder(space))) {
      throw Invalid("namespace {} is not empty", FullName(*this, space))
          .WithHint("it is the folder " + Folder(space));
    }
  }

  std::vector<std::string> ListTables(const Namespace& space) override {
    return Children(space, true);
  }

  TableState LoadTable(const TableName& table) override {
    TableState state = ReadNewest(table);
    const TableMetadata& metadata = *state.metadata;
    if (metadata.is_blank()) return state;
    const std::string folder = Folder(PathOf(table));
    if (IsSameFolder(metadata.location, folder)) return state;
    // A copy has its files with it, and a table that Java registered here does not. Neither may
    // write to the recorded location, or delete from it.
    state.io =
        RelocatedFileIO(io_, metadata.location, FindCopy(state) ? folder : metadata.location);
    return state;
  }

  std::vector<Notice> Adopt(const TableName* table, const TableAdopter& adopter) override {
    if (table == nullptr || Scheme(warehouse_) != "file") return {};
    const TableState base = LoadTable(*table);
    const std::string& recorded = base.metadata->location;
    // A table that records an object store may be the very same one, seen through a mount.
    if (base.io == io_ || !Scheme(NormalForm(recorded)).empty()) return {};
    const std::optional<MovedFolder> copy = FindCopy({base.metadata_location, base.metadata, io_});
    PendingFiles files(io_);
    std::optional<TableMetadata> next;
    if (copy) next = adopter(base, *copy, files);
    if (!next) return {};
    try {
      CommitFiles(files, [&] { Advance(*table, base, *std::move(next)); });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kStale) throw;
    }
    return {{fmt::format("Table {} was copied or moved from {}, and is now its own", Spell(*table),
                         recorded)}};
  }

  std::string NamespaceLocation(const Namespace& space) override {
    std::ranges::for_each(space, [&](const std::string& level) { RequireFolderName(level); });
    if (!MayBeNamespace(space)) {
      throw Invalid("{} cannot be a namespace: its folder is a table's", FullName(*this, space));
    }
    return Folder(space);
  }

  std::vector<TableState> Commit(const std::vector<TableCommit>& commits) override {
    if (commits.empty()) return {};
    if (commits.size() > 1) Refuse("commit to several tables at once");
    const auto& [table, requirements, updates] = commits[0];
    const TableState base = ReadNewest(table);
    Check(requirements, *base.metadata);
    if (base.metadata->is_blank()) RequireRoomFor(table);
    TableMetadata next = Apply(*base.metadata, updates);
    RequireInPlace(table, *base.metadata, next);
    LogPreviousVersion(base, next);
    const TableState result = Advance(table, base, std::move(next));
    DeleteUnloggedMetadata(base, result);
    return {result};
  }

  TableState RegisterTable(const TableName& /*table*/, const std::string& /*location*/) override {
    Refuse("register a table");
  }

  void DropTable(const TableName& table) override {
    const Versions versions = FindVersions(table);
    if (versions.empty()) throw NotFound("table {} does not exist", Spell(table));
    if (!AllowsDeletion(table)) {
      throw Invalid(
          "cannot drop {}: that deletes a Hadoop table's files, and it has gc.enabled=false",
          Spell(table));
    }
    MakeWritableFolder(Folder(PathOf(table)));
    RequireNoTableWithin(table, "drop");
    // Oldest first, so that a reader never takes an old version for the current one.
    for (const auto& [number, location] : versions) io_->Delete(location);
    Within(fmt::format("table {} was dropped", Spell(table)),
           [&] { DeleteFolder(*io_, Folder(PathOf(table))); });
  }

  // The files that a copy's metadata names are the original's.
  bool DropWithFiles(const TableName& table) override {
    if (IsSameFolder(ReadNewest(table).metadata->location, Folder(PathOf(table)))) return false;
    DropTable(table);
    return true;
  }

  void RenameTable(const TableName& /*from*/, const TableName& /*to*/) override {
    Refuse("rename a table");
  }

 private:
  [[noreturn]] void Refuse(std::string_view what) const {
    throw Unsupported("catalog {} cannot {}: a Hadoop catalog is nothing but folders", name_, what);
  }

  std::string Spell(const TableName& table) const { return FullName(*this, PathOf(table)); }

  std::string Folder(const Namespace& path) const {
    return path.empty() ? warehouse_ : JoinPath(warehouse_, Join(path, "/"));
  }

  // Publishes the version that follows `base`.
  TableState Advance(const TableName& table, const TableState& base, TableMetadata next) const {
    // All writers on one base must race for one name, so a new codec starts with the next commit.
    const auto [suffix, bytes] = EncodeMetadata(next, base.metadata->properties);
    const int64_t number = NumberOf(FileName(base.metadata_location)).value_or(0) + 1;
    const std::string folder = JoinPath(Folder(PathOf(table)), "metadata");
    TableState result{JoinPath(folder, fmt::format("v{}{}", number, suffix)),
                      std::make_shared<const TableMetadata>(std::move(next)), io_};
    if (!Publish(result.metadata_location, bytes))
      throw Error(ErrorCode::kStale, "another commit changed table {}", Spell(table));
    if (Confirm(table, number, result)) WriteHint(folder, number);
    return result;
  }

  // Returns false if the name is taken.
  bool Publish(const std::string& location, std::string_view bytes) const {
    try {
      io_->Publish(location, bytes);
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kAlreadyExists) return false;
      if (error.code() != ErrorCode::kUnsupported) throw;
      throw error.Within(fmt::format("Hadoop catalog {} is read-only on this storage", name_))
          .WithHint("write through a SQL or a REST catalog");
    }
  }

  // Publishing a file makes its folder, or shows that this storage is not one to change.
  void MakeWritableFolder(const std::string& folder) const {
    const std::string probe = JoinPath(folder, '.' + RandomUuid());
    Publish(probe, "");
    io_->Delete(probe);
  }

  void RequireFolderName(const std::string& name) const {
    if (FolderName(name) != name) {
      throw Invalid("'{}' cannot be a name in Hadoop catalog {}, where each name is a folder's",
                    name, name_)
          .WithHint("use more than dots, and none of / \\ ? # % :");
    }
  }

  bool HoldsTable(const std::string& folder) const {
    return std::ranges::any_of(io_->List(JoinPath(folder, "metadata")), IsMetadataFile);
  }

  bool MayBeNamespace(Namespace space) const {
    if (!std::ranges::all_of(space, IsOneStep)) return false;
    for (; !space.empty(); space.pop_back()) {
      if (HoldsTable(Folder(space))) return false;
    }
    return true;
  }

  void RequireNamespace(const Namespace& space) {
    if (!LoadNamespace(space))
      throw NotFound("namespace {} does not exist", FullName(*this, space));
  }

  std::vector<std::string> Children(const Namespace& space, bool tables) const {
    if (!MayBeNamespace(space)) return {};
    const std::string folder = Folder(space);
    std::vector<std::string> names = ListFolders(*io_, folder);
    std::erase_if(names, [&](const std::string& child) {
      return !IsOneStep(child) || HoldsTable(JoinPath(folder, child)) != tables;
    });
    return names;
  }

  // The folder is listed, and version-hint.text is never read. It may be behind, and looking onward
  // from it stops at the first version that has been deleted.
  Versions FindVersions(const TableName& table) const {
    Versions versions;
    if (!std::ranges::all_of(PathOf(table), IsOneStep)) return versions;
    const std::string folder = JoinPath(Folder(PathOf(table)), "metadata");
    const std::vector<std::string> files = io_->List(folder);
    for (const std::string& file : files) {
      if (const auto number = NumberOf(file)) versions.emplace(*number, JoinPath(folder, file));
    }
    if (versions.empty() && std::ranges::any_of(files, IsMetadataFile)) {
      throw Invalid("{} belongs to another kind of catalog: {} has no vN.metadata.json",
                    Spell(table), folder)
          .WithHint("use that catalog, or read it as iceberg.`PATH`");
    }
    return versions;
  }

  TableState ReadNewest(const TableName& table) const {
    for (Versions versions = FindVersions(table); !versions.empty();) {
      const auto& [number, location] = *versions.rbegin();
      if (versions.count(number) > 1) {
        throw Corrupt("table {} has two files for version {}: {} and {}", Spell(table), number,
                      versions.lower_bound(number)->second, location);
      }
      try {
        return ReadMetadataFile(io_, location);
      } catch (const Error& error) {
        // Later commits may have deleted the version since it was listed.
        if (error.code() != ErrorCode::kNotFound) throw;
        Versions now = FindVersions(table);
        if (now == versions) throw;
        versions = std::move(now);
      }
    }
    return {"", std::make_shared<const TableMetadata>(), io_};
  }

  // A table whose metadata is damaged can still be dropped.
  bool AllowsDeletion(const TableName& table) const {
    try {
      return GetBoolean(ReadNewest(table).metadata->properties, property::kGcEnabled);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt) throw;
      return true;
    }
  }

  void RequireNoTableWithin(const TableName& table, std::string_view verb) const {
    const std::string folder = Folder(PathOf(table));
    io_->Walk(folder, [&](const StoredFile& file) {
      const std::string parent = ParentOf(file.location);
      if (IsMetadataFile(file.location) && FileName(parent) == "metadata" &&
          ParentOf(parent) != folder) {
        throw Invalid("cannot {} table {}: its folder holds another table, {}", verb, Spell(table),
                      ParentOf(parent));
      }
    });
  }

  // Dropping a table deletes its folder, so none may lie within another.
  void RequireRoomFor(const TableName& table) {
    RequireFolderName(table.name);
    NamespaceLocation(table.space);
    RequireNoTableWithin(table, "create");
  }

  void RequireInPlace(const TableName& table, const TableMetadata& base,
                      const TableMetadata& next) const {
    const std::string folder = Folder(PathOf(table));
    if (!base.is_blank() && !IsSameFolder(base.location, folder)) {
      throw Unsupported("table {} is read-only: it is at {}, but records the location {}",
                        Spell(table), folder, base.location);
    }
    if (!IsSameFolder(next.location, folder)) Refuse("put a table anywhere but " + folder);
    if (next.properties.contains(property::kMetadataPath.name)) Refuse("use write.metadata.path");
  }

  // A name is also free once its version is old and has been deleted, and Java may have given this
  // number another suffix. So a file that is not the newest counts only if the next one follows it.
  // Returns whether it is the newest.
  bool Confirm(const TableName& table, int64_t number, const TableState& published) const {
    std::string doubt = "the table's later versions do not show it";
    try {
      const Versions versions = FindVersions(table);
      if (versions.count(number) == 1 && versions.rbegin()->first == number) return true;
      if (const auto next = versions.find(number + 1); next != versions.end()) {
        const auto log = ReadMetadataFile(io_, next->second).metadata->metadata_log;
        if (!log.empty() && log.back().timestamp_ms == published.metadata->last_updated_ms &&
            FileName(log.back().file) == FileName(published.metadata_location)) {
          return false;
        }
      }
    } catch (const Error& error) {
      doubt = error.what();
    }
    throw Error(ErrorCode::kCommitUnknown, "{} was written, but {}", published.metadata_location,
                doubt);
  }

  // The commit has happened, and readers do without a hint, so a failure here is none.
  bool WriteHint(const std::string& folder, int64_t number) const {
    const std::string hint = JoinPath(folder, "version-hint.text");
    try {
      // Hadoop checks a local file against a checksum, if it has left one.
      if (Scheme(folder) == "file") io_->Delete(JoinPath(folder, ".version-hint.text.crc"));
      io_->Delete(hint);
      io_->Publish(hint, std::to_string(number));
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const std::string name_;
  const std::string warehouse_;
  const std::shared_ptr<FileIO> io_;
};

}  // namespace

std::shared_ptr<Catalog> OpenHadoopCatalog(std::string name, std::string warehouse,
                                           std::shared_ptr<FileIO> io) {
  return std::make_shared<HadoopCatalog>(std::move(name), std::move(warehouse), std::move(io));
}

bool IsHadoopCatalog(const Catalog& catalog) {
  return dynamic_cast<const HadoopCatalog*>(&catalog) != nullptr;
}

}  // namespace bergy
