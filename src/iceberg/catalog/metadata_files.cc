#include "iceberg/catalog/metadata_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/catalog/folders.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/sql/sqlite.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// The 3 of "00003-<uuid>.metadata.json" or "v3.metadata.json".
std::optional<int64_t> VersionOf(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  const std::optional<int64_t> version = ParseInteger(name.substr(0, name.find_first_of("-.")));
  return version < int64_t{1} << 62 ? version : std::nullopt;
}

[[noreturn]] void ThrowAmbiguous(const std::string& folder, const std::vector<std::string>& names) {
  throw Invalid("cannot tell which of {} in {} is current", Join(names, " and "), folder)
      .WithHint("give the path of the metadata file, or read the table through its catalog");
}

// The names of the current metadata files in the warehouse that a local folder lies in, if any.
std::set<std::string> CommittedAround(const std::string& folder) {
  std::set<std::string> names;
  for (std::filesystem::path place = NormalForm(folder);
       place.is_absolute() && place.has_filename(); place = place.parent_path()) {
    const std::string file = place.parent_path() / "catalog.db";
    if (access(file.c_str(), R_OK) != 0) continue;
    const std::unique_ptr<Database> catalog = OpenSqlite(file);
    if (!HasLayout(*catalog)) continue;
    for (const std::string& location : ListMetadataLocations(*catalog))
      names.insert(FileName(location));
    break;
  }
  return names;
}

// A version hint is written after the commit that it is about, so it may be behind, and a file with
// a higher number wins. It only settles a tie, or names a file that has no number.
std::string NewestMetadataFile(const std::shared_ptr<FileIO>& io, const std::string& folder) {
  std::map<std::optional<int64_t>, std::vector<std::string>> by_version;
  std::string hint;
  const std::set<std::string> current = CommittedAround(folder);
  std::vector<std::string> committed;
  for (const std::string& name : io->List(folder)) {
    // Only a name with a UUID in it belongs to one table.
    if (!name.starts_with('v') && current.contains(name)) committed.push_back(name);
    if (IsMetadataFile(name)) by_version[VersionOf(name)].push_back(name);
    if (name == "version-hint.text") hint = Trim(io->ReadFile(JoinPath(folder, name)));
  }
  if (committed.size() > 1) ThrowAmbiguous(folder, committed);
  if (!committed.empty()) return committed[0];
  if (by_version.empty()) throw NotFound("there is no table metadata in {}", folder);
  const std::vector<std::string>& newest = by_version.rbegin()->second;
  for (const std::string& name : newest) {
    if (name == hint || name == hint + ".metadata.json") return name;
  }
  if (newest.size() > 1) ThrowAmbiguous(folder, newest);

  // A table that was dropped and made again shares its folder with the old one.
  if (const std::vector<std::string>& first = by_version.begin()->second; first.size() > 1) {
    std::set<std::string> uuids;
    for (const std::string& name : first) {
      uuids.insert(ReadMetadataFile(io, JoinPath(folder, name)).metadata->uuid);
    }
    if (uuids.size() > 1) ThrowAmbiguous(folder, {"several tables' files"});
  }
  return newest[0];
}

// The first of these properties that is set, else a folder in the table's.
std::string FolderOf(const TableMetadata& metadata, const std::vector<Property>& names,
                     std::string_view usual) {
  for (const Property& name : names) {
    // A relative path would mean another place to a reader in another folder.
    const std::string folder = GetText(metadata.properties, name);
    if (!folder.empty()) return AbsoluteLocation(folder);
  }
  return JoinPath(metadata.location, usual);
}

bool IsGzipped(const Properties& settings) {
  return GetText(settings, property::kMetadataCodec) == "gzip";
}

const char* MetadataSuffix(bool is_gzip) {
  return is_gzip ? ".gz.metadata.json" : ".metadata.json";
}

}  // namespace

bool IsMetadataFile(std::string_view name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

TableState ReadMetadataFile(const std::shared_ptr<FileIO>& io, const std::string& location) {
  const std::string bytes = io->ReadFile(location);
  return Within("cannot read table metadata " + location, [&]() -> TableState {
    return {location, std::make_shared<const TableMetadata>(ParseTableMetadata(bytes)), io};
  });
}

std::string MetadataFolder(const TableMetadata& metadata) {
  return FolderOf(metadata, {property::kMetadataPath}, "metadata");
}

// Older releases of Iceberg had two other names for the property.
std::string DataFolder(const TableMetadata& metadata) {
  std::vector<Property> names = {property::kDataPath, {"write.folder-storage.path"}};
  if (GetBoolean(metadata.properties, property::kObjectStorage)) {
    names.insert(names.begin() + 1, {"write.object-storage.path"});
  }
  return FolderOf(metadata, names, "data");
}

void LogPreviousVersion(const TableState& base, TableMetadata& next) {
  if (base.metadata_location.empty()) return;
  std::vector<MetadataLogEntry>& log = next.metadata_log;
  log.push_back({base.metadata->last_updated_ms, base.metadata_location});
  const int64_t most =
      std::max<int64_t>(GetInteger(next.properties, property::kPreviousVersions), 1);
  if (std::ssize(log) > most) log.erase(log.begin(), log.end() - most);
}

EncodedMetadata EncodeMetadata(const TableMetadata& metadata, const Properties& settings) {
  std::string json = TableMetadataToJson(metadata);
  const bool is_gzip = IsGzipped(settings);
  return {MetadataSuffix(is_gzip), is_gzip ? Compress(Codec::kGzip, json) : std::move(json)};
}

std::string NextMetadataStem(const std::string& previous) {
  const int64_t version = previous.empty() ? 0 : VersionOf(FileName(previous)).value_or(-1) + 1;
  return fmt::format("{:05}-{}", version, RandomUuid());
}

TableState WriteMetadataFile(const TableState& base, TableMetadata next, PendingFiles& files) {
  LogPreviousVersion(base, next);
  const std::string location = WriteMetadataAfter(base.metadata_location, next, files);
  return {location, std::make_shared<const TableMetadata>(std::move(next)), base.io};
}

std::string WriteMetadataAfter(const std::string& previous, const TableMetadata& next,
                               PendingFiles& files) {
  const bool is_gzip = IsGzipped(next.properties);
  std::string location =
      JoinPath(MetadataFolder(next), NextMetadataStem(previous) + MetadataSuffix(is_gzip));
  if (is_gzip) {
    files.WriteFile(location, EncodeMetadata(next, next.properties).bytes);
    return location;
  }
  // The text of a long history takes longer to gather in new memory than to write.
  constexpr size_t kWriteSize = 96 << 10;
  const std::unique_ptr<OutputFile> file = files.Create(location);
  std::string waiting;
  PrintTableMetadata(next, [&](std::string_view piece) {
    if ((waiting += piece).size() < kWriteSize) return;
    file->Append(waiting);
    waiting.clear();
  });
  file->Append(waiting);
  file->Close();
  return location;
}

void CommitFiles(PendingFiles& files, const std::function<void()>& commit) {
  try {
    commit();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCommitUnknown) files.Keep();
    throw;
  }
  files.Keep();
}

void DeleteUnloggedMetadata(const TableState& base, const TableState& committed,
                            const std::function<bool(const std::string&)>& in_use) {
  const TableMetadata& metadata = *committed.metadata;
  // The commit has happened, so a bad value must not turn into an error.
  const auto setting = metadata.properties.find(property::kDeleteAfterCommit.name);
  if (setting == metadata.properties.end() || !EqualsIgnoreCase(Trim(setting->second), "true"))
    return;
  for (const MetadataLogEntry& entry : base.metadata->metadata_log) {
    if (std::ranges::count(metadata.metadata_log, entry.file, &MetadataLogEntry::file) == 0 &&
        !(in_use && in_use(entry.file))) {
      TryDelete(*committed.io, entry.file);
    }
  }
}

std::optional<MovedFolder> FindMove(const TableState& table) {
  const std::string& recorded = table.metadata->location;
  const std::string expected = MetadataFolder(*table.metadata);
  const std::string actual = ParentOf(table.metadata_location);
  // Metadata that the table keeps elsewhere on purpose says nothing of where the table is.
  if (IsSameFolder(expected, actual)) return std::nullopt;
  for (const std::string& path :
       {PathWithin(expected, recorded).value_or("metadata"), std::string("metadata")}) {
    if (path.empty()) return MovedFolder{{recorded}, actual};
    if (!actual.ends_with('/' + path)) continue;
    const std::string folder = actual.substr(0, actual.size() - path.size() - 1);
    if (!IsSameFolder(folder, recorded)) return MovedFolder{{recorded}, folder};
  }
  return std::nullopt;
}

Table OpenTableByPath(const std::shared_ptr<FileIO>& io, const std::string& path) {
  std::string file = AbsoluteLocation(path);
  if (!file.ends_with(".json") && !file.ends_with(".json.gz")) {
    const std::string folder = JoinPath(file, "metadata");
    file = JoinPath(folder, NewestMetadataFile(io, folder));
  }
  Table table{ReadMetadataFile(io, file), nullptr, {{}, path}};
  const std::string& recorded = table.metadata->location;
  const std::optional<MovedFolder> move = FindMove(table);
  table.io = RelocatedFileIO(io, recorded, move ? move->target : recorded);
  return table;
}

}  // namespace bergy
