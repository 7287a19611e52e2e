#include "ingest/dataframes/listing.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "base/utf8_check.h"
#include "iceberg/io/location.h"
#include "ingest/columns.h"
#include "ingest/paths.h"
#include "spark/functions/formats/inference.h"
#include "spark/types/cast.h"
#include "upkeep/import/hive_folder.h"

namespace bergy::ingest {
namespace {

using spark::DataType;
using spark::Kind;

struct Candidate {
  std::string location;
  std::vector<std::pair<std::string, FolderValue>> keys;
  bool is_deep = false;  // it is in a folder within the one that was named
  int64_t size = 0;
};

// A local one is an absolute path.
std::string FullLocation(const std::string& location) {
  return NormalForm(AbsoluteLocation(location));
}

std::vector<StoredFile> FilesIn(const Root& root, FileIO& io, const Host& host) {
  const std::string location = FullLocation(root.location);
  if (root.is_folder) return ListDataFiles(host, io, location);
  if (IsHiddenFile(FileName(location))) return {};
  std::error_code failure;
  if (Scheme(location).empty() && !std::filesystem::is_regular_file(location, failure))
    throw Invalid("cannot read {}: it is neither a file nor a folder", location);
  return {{location, io.Open(location)->size()}};
}

void AddCandidates(const std::string& path, const SparkOptions& options, FileIO& io,
                   const Host& host, std::vector<Candidate>& found) {
  if (Trim(path).empty() || path.find('\0') != std::string::npos)
    throw Invalid("a path cannot be empty, or hold a NUL byte");
  const std::optional<std::string> base = options.Option("basePath");
  const std::optional<std::string> filter = options.Option("pathGlobFilter");
  const std::vector<Root> roots = FindRoots(path, io, host);
  bool exists = false;
  for (const Root& root : roots) {
    // Wildcards pass over what a listing would, such as _temporary.
    const std::string name = FileName(root.location);
    const bool is_match = root.location != NormalForm(path);
    if (is_match && IsHiddenFile(name) && name.find('=') == std::string::npos) continue;
    const std::string location = FullLocation(root.location);
    const std::string own = JoinPath(root.is_folder ? location : ParentOf(location), "");
    const std::string start = base ? JoinPath(FullLocation(*base), "") : own;
    if (!own.starts_with(start)) throw Invalid("{} is not within the basePath, {}", path, *base);
    const std::vector<StoredFile> files = FilesIn(root, io, host);
    exists = exists || !files.empty() || Scheme(location).empty() || !io.List(location).empty();
    for (const StoredFile& file : files) {
      if (filter && !MatchesGlob(FileName(file.location), *filter)) continue;
      if (!IsUtf8(file.location))
        throw Invalid("cannot read {}: its name is not UTF-8", file.location);
      found.push_back({file.location, ParseFolderNames(file.location.substr(start.size())),
                       file.location.find('/', own.size()) != std::string::npos, file.size});
    }
  }
  if (!exists) throw NotFound("path does not exist: {}", path).As("PATH_NOT_FOUND");
}

DataType KeyType(const std::string& text, const SparkOptions& options) {
  for (const Kind kind : {Kind::kInt, Kind::kLong}) {
    if (options.Read(text, {kind})) return {kind};
  }
  if (const auto decimal = spark::DecimalTypeOf(text); decimal && decimal->scale == 0)
    return *decimal;
  if (options.Read(text, {Kind::kDouble})) return {Kind::kDouble};
  static const spark::DatePattern day("yyyy-MM-dd");
  static const spark::DatePattern time("yyyy-MM-dd HH:mm:ss[.S]");
  return {day.Parse(text) ? Kind::kDate : time.Parse(text) ? Kind::kInstant : Kind::kString};
}

// A double would not hold every digit of the larger numbers.
DataType WiderKey(const DataType& a, const DataType& b) {
  const auto is_large = [](const DataType& t) {
    return t.kind == Kind::kLong || t.kind == Kind::kDecimal;
  };
  if ((a.is_floating() && is_large(b)) || (b.is_floating() && is_large(a))) return {Kind::kString};
  return spark::WiderOrString(a, b);
}

void AddKey(const std::vector<Candidate>& files, const SparkOptions& options,
            const std::optional<DataType>& schema, Listing& listing) {
  const size_t key = listing.keys.names.size();
  std::string name = files[0].keys[key].first;
  std::map<std::string, Literal> values;
  for (const Candidate& file : files) {
    if (const FolderValue& text = file.keys[key].second) values.try_emplace(*text);
  }
  DataType type;
  if (const std::optional<size_t> given = schema ? PlaceIn(*schema, name) : std::nullopt) {
    name = schema->names[*given];
    type = schema->children[*given];
  } else {
    for (const auto& [text, value] : values)
      type = spark::Merged(type, KeyType(text, options), WiderKey);
  }
  for (auto& [text, value] : values) {
    const std::optional<Literal> cast =
        type.is_nested() || !IsUtf8(text)
            ? std::nullopt
            : spark::TryCast(text, {Kind::kString}, type, options.zone());
    if (!cast) {
      throw Invalid("the folder {}={} has no value of type {}", name, text, ToString(type))
          .As("INVALID_PARTITION_VALUE");
    }
    value = *cast;
  }
  for (size_t i = 0; i < files.size(); ++i) {
    const FolderValue& text = files[i].keys[key].second;
    listing.files[i].values.push_back(text ? values[*text] : Literal());
  }
  listing.keys.names.push_back(std::move(name));
  listing.keys.children.push_back(std::move(type));
}

void RequireSameKeys(const Candidate& a, const Candidate& b) {
  const auto name = &std::pair<std::string, FolderValue>::first;
  if (std::ranges::equal(a.keys, b.keys, EqualsIgnoreCase, name, name)) return;
  throw Invalid("{} and {} are not partitioned by the same columns", a.location, b.location)
      .WithHint("read them apart, or with the option recursiveFileLookup")
      .As("CONFLICTING_PARTITION_COLUMN_NAMES");
}

}  // namespace

std::optional<size_t> PlaceIn(const DataType& row, const std::string& name) {
  const auto found = std::ranges::find(row.names, Folded(name), Folded);
  return found == row.names.end() ? std::nullopt : std::optional<size_t>(found - row.names.begin());
}

Listing ListAsSpark(const std::vector<std::string>& paths, const SparkOptions& options,
                    const std::optional<DataType>& schema, FileIO& io, const Host& host) {
  std::vector<Candidate> files;
  for (const std::string& path : paths) AddCandidates(path, options, io, host, files);
  if (options.Flag("recursiveFileLookup", false)) {
    for (Candidate& file : files) file.keys.clear();
  } else if (std::ranges::all_of(files, [](const Candidate& file) { return file.keys.empty(); })) {
    std::erase_if(files, [](const Candidate& file) { return file.is_deep; });
  }
  Listing listing;
  listing.has_empty_files =
      std::erase_if(files, [](const Candidate& file) { return file.size == 0; }) > 0;
  std::ranges::stable_sort(files, std::greater(), &Candidate::size);
  for (const Candidate& file : files) {
    RequireSameKeys(files[0], file);
    listing.files.push_back({file.location});
  }
  while (!files.empty() && listing.keys.names.size() < files[0].keys.size())
    AddKey(files, options, schema, listing);
  return listing;
}

}  // namespace bergy::ingest
