#include "iceberg/catalog/folders.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

namespace fs = std::filesystem;

bool IsLocal(const std::string& location) { return Scheme(NormalForm(location)).empty(); }

void CheckUnlessMissing(const std::error_code& failure, std::string_view verb,
                        const std::string& folder) {
  if (failure && failure != std::errc::no_such_file_or_directory &&
      failure != std::errc::not_a_directory) {
    throw Error(ErrorCode::kIo, "cannot {} {}: {}", verb, folder, failure.message());
  }
}

std::vector<std::string> AllFiles(FileIO& io, const std::string& folder) {
  std::vector<std::string> files;
  io.Walk(folder, [&](const StoredFile& file) { files.push_back(file.location); });
  return files;
}

}  // namespace

bool FolderExists(FileIO& io, const std::string& folder) {
  if (!IsLocal(folder)) return !AllFiles(io, folder).empty();
  std::error_code failure;
  const bool exists = fs::is_directory(NormalForm(folder), failure);
  CheckUnlessMissing(failure, "open", folder);
  return exists;
}

bool IsLocalFile(const std::string& location) {
  std::error_code missing;
  return IsLocal(location) && fs::is_regular_file(NormalForm(location), missing);
}

bool IsSameFolder(const std::string& a, const std::string& b) {
  std::error_code missing;
  return NormalForm(a) == NormalForm(b) ||
         (IsLocal(a) && IsLocal(b) && fs::equivalent(NormalForm(a), NormalForm(b), missing));
}

std::vector<std::string> ListFolders(FileIO& io, const std::string& folder) {
  std::set<std::string> names;
  if (IsLocal(folder)) {
    std::error_code failure;
    for (fs::directory_iterator entry(NormalForm(folder), failure), end; !failure && entry != end;
         entry.increment(failure)) {
      std::error_code vanished;
      if (entry->is_directory(vanished)) names.insert(entry->path().filename());
    }
    CheckUnlessMissing(failure, "list", folder);
  } else {
    const size_t start = JoinPath(folder, "").size();
    io.Walk(folder, [&](const StoredFile& file) {
      const size_t slash = file.location.find('/', start);
      if (slash != std::string::npos) names.insert(file.location.substr(start, slash - start));
    });
  }
  return {names.begin(), names.end()};
}

bool DeleteEmptyFolder(FileIO& io, const std::string& folder) {
  if (!io.List(folder).empty() || !ListFolders(io, folder).empty()) return false;
  std::error_code failure;
  if (IsLocal(folder)) fs::remove(NormalForm(folder), failure);
  CheckUnlessMissing(failure, "delete", folder);
  return true;
}

void DeleteFolder(FileIO& io, const std::string& folder) {
  if (IsLocal(folder)) {
    std::error_code failure;
    fs::remove_all(NormalForm(folder), failure);
    return CheckUnlessMissing(failure, "delete", folder);
  }
  if (const std::vector<std::string> left = io.DeleteAll(AllFiles(io, folder)); !left.empty()) {
    throw Error(ErrorCode::kIo, "cannot delete {}, such as {}", Count(std::ssize(left), "file"),
                left[0]);
  }
}

}  // namespace bergy
