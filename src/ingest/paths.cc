#include "ingest/paths.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"
#include "upkeep/import/hive_folder.h"

namespace bergy::ingest {
namespace {

namespace fs = std::filesystem;
using Parts = std::span<const std::string>;

constexpr const char* kWildcards = "*?[";

// As in a shell, a wildcard does not stand for the dot of a hidden name.
bool Matches(const std::string& name, const std::string& pattern) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE | FNM_PERIOD) == 0;
}

bool Matches(Parts path, Parts pattern) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**" && Matches(path, pattern.subspan(1))) return true;
  return Matches(path[0], pattern[0]) &&
         Matches(path.subspan(1), pattern.subspan(pattern[0] == "**" && path.size() > 1 ? 0 : 1));
}

// It lists only the folders that can hold a match. One that cannot be listed is an error.
void GlobLocal(const fs::path& folder, Parts pattern, const Host& host,
               std::set<std::string>& found) {
  std::error_code failure;
  if (pattern.empty()) {
    found.insert(folder);
    return;
  }
  const Parts rest = pattern.subspan(1);
  if (fs::exists(folder / pattern[0], failure))
    return GlobLocal(folder / pattern[0], rest, host, found);
  const fs::path listed = folder.empty() ? "." : folder;
  if (!fs::is_directory(listed, failure)) return;
  host.Report("Listing files", std::ssize(found));
  const bool is_deep = pattern[0] == "**";
  if (is_deep && !rest.empty()) GlobLocal(folder, rest, host, found);
  for (fs::directory_iterator entry(listed, failure), end; entry != end; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    if (!Matches(name, pattern[0])) continue;
    const bool descends = is_deep && entry->is_directory() && !entry->is_symlink();
    GlobLocal(folder / name, descends ? pattern : rest, host, found);
  }
  if (failure)
    throw Error(ErrorCode::kIo, "cannot list {}: {}", listed.string(), failure.message());
}

std::set<std::string> Glob(const std::string& pattern, FileIO& io, const Host& host,
                           bool takes_folders) {
  std::set<std::string> found;
  const std::vector<std::string> parts = Split(pattern, '/');
  if (Scheme(pattern).empty()) {
    GlobLocal(pattern.starts_with('/') ? "/" : "", parts, host, found);
    std::error_code ignored;
    std::erase_if(found, [&](const std::string& path) {
      return !takes_folders && fs::is_directory(path, ignored);
    });
    return found;
  }
  io.Walk(pattern.substr(0, pattern.rfind('/', pattern.find_first_of(kWildcards))),
          [&](const StoredFile& file) {
            host.Report("Listing files", std::ssize(found));
            std::vector<std::string> path = Split(file.location, '/');
            if (takes_folders) path.resize(std::min(path.size(), parts.size()));
            if (file.size > 0 && Matches(path, parts)) found.insert(Join(path, "/"));
          });
  return found;
}

enum class Found : uint8_t { kNothing, kFile, kFolder };

// An object store has no folders, but for what the names of its files have in common.
Found Look(const std::string& path, FileIO& io) {
  if (Scheme(path).empty()) {
    std::error_code failure;
    const fs::file_status status = fs::status(path, failure);
    if (!fs::status_known(status))
      throw Error(ErrorCode::kIo, "cannot read {}: {}", path, failure.message());
    return fs::is_directory(status) ? Found::kFolder
           : fs::exists(status)     ? Found::kFile
                                    : Found::kNothing;
  }
  try {
    if (std::ranges::count(path, '/') > 2 && io.Open(path)->size() > 0) return Found::kFile;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
  }
  return path.find_first_of(kWildcards) == std::string::npos ? Found::kFolder : Found::kNothing;
}

// The patterns that the choices in braces make.
std::vector<std::string> Choices(const std::string& pattern) {
  constexpr size_t kMost = 10'000;
  const size_t close = pattern.find('}');
  const size_t open = pattern.rfind('{', close);
  if (close == std::string::npos || open == std::string::npos) return {pattern};
  std::vector<std::string> all;
  for (const std::string& choice : Split(pattern.substr(open + 1, close - open - 1), ',')) {
    std::ranges::move(Choices(pattern.substr(0, open) + choice + pattern.substr(close + 1)),
                      std::back_inserter(all));
    if (all.size() > kMost) throw Invalid("a glob cannot have more than {} choices", kMost);
  }
  return all;
}

}  // namespace

bool MatchesGlob(const std::string& name, const std::string& pattern) {
  return std::ranges::any_of(Choices(pattern),
                             [&](const std::string& choice) { return Matches(name, choice); });
}

std::vector<Root> FindRoots(const std::string& pattern, FileIO& io, const Host& host) {
  const std::string whole = NormalForm(pattern);
  std::error_code ignored;
  std::map<std::string, Found> found;
  for (const std::string& path : fs::exists(whole, ignored) ? std::vector{whole} : Choices(whole)) {
    if (const Found kind = Look(path, io); kind != Found::kNothing) {
      found[path] = kind;
    } else if (path.find_first_of(kWildcards) != std::string::npos) {
      for (const std::string& match : Glob(path, io, host, true))
        found[match] = Look(match, io) == Found::kFile ? Found::kFile : Found::kFolder;
    }
  }
  std::vector<Root> roots;
  for (const auto& [path, kind] : found) roots.push_back({path, kind == Found::kFolder});
  return roots;
}

std::vector<std::string> FindFiles(const std::string& pattern, FileIO& io, const Host& host) {
  if (pattern == "-") return {pattern};
  std::error_code ignored;
  std::string path = fs::is_regular_file(pattern, ignored) ? pattern : NormalForm(pattern);
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/"))
    path.replace(0, 1, home);
  const Found found = Look(path, io);
  if (found == Found::kFile) return {path};
  if (found == Found::kFolder) {
    std::vector<std::string> locations;
    try {
      for (FolderFile& file : ListHiveFolder(host, io, path).files)
        locations.push_back(std::move(file.location));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound || Scheme(path).empty()) throw;
      throw NotFound("{} does not exist, or has no data files", pattern);
    }
    return locations;
  }
  if (path.find_first_of(kWildcards) == std::string::npos)
    throw NotFound("file {} does not exist", pattern);
  const std::set<std::string> matches = Glob(path, io, host, false);
  if (matches.empty()) throw NotFound("no file matches {}", pattern);
  return {matches.begin(), matches.end()};
}

}  // namespace bergy::ingest
