#include "iceberg/io/draft_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/error.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"

namespace bergy {
namespace {

Error CannotWrite(const std::string& path, int number = errno) {
  return {ErrorCode::kIo, "cannot write {}: {}", path, std::generic_category().message(number)};
}

void RequireAbsent(FileIO& io, const std::string& location) {
  try {
    io.Open(location);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) return;
    throw;
  }
  throw Error(ErrorCode::kAlreadyExists, "{} exists, and is not replaced on an object store",
              location)
      .WithHint("choose another name, or use INSERT OVERWRITE DIRECTORY");
}

void RequireReplaceable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) throw CannotWrite(path);
  } else if (!S_ISREG(status.st_mode)) {
    throw Invalid("cannot write {}: it is not a regular file", path);
  } else if (access(path.c_str(), W_OK) != 0) {
    throw CannotWrite(path);
  }
}

}  // namespace

DraftFile::DraftFile(const std::shared_ptr<FileIO>& io, const std::string& target)
    : files_(io), target_(RealLocation(target)), location_(target) {
  if (!Scheme(target_).empty()) {
    RequireAbsent(*io, target);
    return;
  }
  RequireReplaceable(target_);
  std::string nearest = ParentOf(target_);
  while (access(nearest.c_str(), F_OK) != 0 && errno == ENOENT) nearest = ParentOf(nearest);
  // Only its owner can enter it, so the rows of a private file are never open to others.
  std::string folder = JoinPath(nearest, ".bergy-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) throw CannotWrite(target_);
  hidden_folder_ = folder;
  location_ = JoinPath(folder, "draft");
}

DraftFile::~DraftFile() {
  files_.Discard();
  if (!hidden_folder_.empty()) rmdir(hidden_folder_.c_str());
}

void DraftFile::Publish() {
  std::set<std::string> changed;
  Publish(changed);
  std::ranges::for_each(changed, SyncFolder);
}

void DraftFile::Publish(std::set<std::string>& changed) {
  if (hidden_folder_.empty()) return files_.Keep();
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    // The old group's rights are not for another group.
    const bool has_group = chown(location_.c_str(), old.st_uid, old.st_gid) == 0 ||
                           chown(location_.c_str(), -1, old.st_gid) == 0;
    if (chmod(location_.c_str(), old.st_mode & (has_group ? 0777 : 0707)) != 0 && errno != EPERM)
      throw CannotWrite(target_);
  }
  std::error_code failure;
  std::filesystem::create_directories(ParentOf(target_), failure);
  if (!failure) std::filesystem::rename(location_, target_, failure);
  if (failure) throw CannotWrite(target_, failure.value());
  files_.Keep();
  for (std::string path = target_; path != ParentOf(hidden_folder_);) {
    path = ParentOf(path);
    // A folder that may be written need not be readable.
    if (access(path.c_str(), R_OK) == 0) changed.insert(path);
  }
}

}  // namespace bergy
