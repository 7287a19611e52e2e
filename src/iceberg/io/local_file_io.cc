#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/aside.h"
#include "base/error.h"
#include "base/random.h"
#include "iceberg/io/file_io.h"
#include "iceberg/io/location.h"
#include "iceberg/io/pending_files.h"
#include "iceberg/io/temporary_file.h"

namespace bergy {
namespace {

[[noreturn]] void ThrowSystemError(std::string_view verb, const std::string& path,
                                   int number = errno) {
  const ErrorCode code = number == ENOENT   ? ErrorCode::kNotFound
                         : number == EEXIST ? ErrorCode::kAlreadyExists
                                            : ErrorCode::kIo;
  throw Error(code, "cannot {} {}: {}", verb, path, std::generic_category().message(number));
}

std::string LocalPath(const std::string& location) {
  const std::string scheme = Scheme(location);
  if (!scheme.empty() && scheme != "file") {
    throw Unsupported("cannot reach {}: {} storage is not supported", location, scheme);
  }
  if (location.find('\0') != std::string::npos) throw Invalid("a path cannot hold a NUL byte");
  return NormalForm(location);
}

class Descriptor {
 public:
  Descriptor(std::string path, int flags, std::string_view verb)
      : path_(std::move(path)), number_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (number_ < 0) ThrowSystemError(verb, path_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }
  const std::string& path() const { return path_; }

  void Sync() const {
    // Some file systems cannot sync a folder, and say so with EINVAL.
    if (fsync(number_) != 0 && errno != EINVAL) ThrowSystemError("sync", path_);
  }

 private:
  std::string path_;
  int number_;
};

// `syncs` end once the new folders are durable.
void MakeFolders(const std::string& path, std::vector<std::future<void>>& syncs) {
  if (access(path.c_str(), F_OK) == 0) return;
  if (errno != ENOENT) ThrowSystemError("create folder", path);
  MakeFolders(ParentOf(path), syncs);
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) ThrowSystemError("create folder", path);
  syncs.push_back(Aside([parent = ParentOf(path)] { SyncFolder(parent); }));
}

// A folder that is not there holds nothing.
void CheckListed(const std::error_code& failure, const std::string& path) {
  if (failure && failure.value() != ENOENT && failure.value() != ENOTDIR) {
    ThrowSystemError("list", path, failure.value());
  }
}

class LocalInput final : public InputFile {
 public:
  explicit LocalInput(std::string path) : file_(std::move(path), O_RDONLY, "open") {
    struct stat status{};
    if (fstat(file_.number(), &status) != 0) ThrowSystemError("open", file_.path());
    if (S_ISDIR(status.st_mode)) ThrowSystemError("open", file_.path(), EISDIR);
    size_ = status.st_size;
    inode_ = status.st_ino;
    changed_ = status.st_ctim;
  }

  int64_t size() const override { return size_; }

  // No program can set the time of the last change back. But two changes get the same time if the
  // clock does not tick between them, and some file systems count only in steps of two seconds.
  std::string Version() const override {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    if (std::pair(changed_.tv_sec + (changed_.tv_nsec == 0 ? 2 : 0), changed_.tv_nsec) >=
        std::pair(now.tv_sec, now.tv_nsec)) {
      return {};
    }
    return fmt::format("{} {} {}.{}", inode_, size_, changed_.tv_sec, changed_.tv_nsec);
  }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t count = pread(file_.number(), out.data(), out.size(), offset);
      if (count == 0) throw Corrupt("{} is cut short", file_.path());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) ThrowSystemError("read", file_.path());
      out = out.subspan(count);
      offset += count;
    }
  }

 private:
  Descriptor file_;
  int64_t size_ = 0;
  ino_t inode_ = 0;
  timespec changed_{};
};

class LocalOutput final : public OutputFile {
 public:
  LocalOutput(std::string path, std::vector<std::future<void>> folder_syncs)
      : file_(std::move(path), O_WRONLY | O_CREAT | O_EXCL, "create"),
        folder_syncs_(std::move(folder_syncs)) {}

  void Append(std::string_view bytes) override {
    waiting_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = write(file_.number(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) ThrowSystemError("write", file_.path());
      bytes.remove_prefix(count);
    }
#ifdef __linux__
    // The disk works while the next bytes are made. Close is still told of any failure.
    if (waiting_ >= 8 << 20) {
      sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
      waiting_ = 0;
    }
#endif
  }

  void Close() override {
    file_.Sync();
    SyncFolder(ParentOf(file_.path()));
    for (std::future<void>& sync : std::exchange(folder_syncs_, {})) sync.get();
  }

 private:
  Descriptor file_;
  std::vector<std::future<void>> folder_syncs_;
  size_t waiting_ = 0;  // bytes that the disk has not been asked to write
};

class Local final : public FileIO {
 public:
  std::shared_ptr<InputFile> Open(const std::string& location) override {
    if (auto temporary = TemporaryFile::Find(location)) return temporary;
    return std::make_shared<LocalInput>(LocalPath(location));
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    const std::string path = LocalPath(location);
    std::vector<std::future<void>> folder_syncs;
    MakeFolders(ParentOf(path), folder_syncs);
    return std::make_unique<LocalOutput>(path, std::move(folder_syncs));
  }

  // rename() would overwrite, and link() does not.
  void Publish(const std::string& location, std::string_view bytes) override {
    const std::string path = LocalPath(location);
    const std::string folder = ParentOf(path);
    const std::string draft = JoinPath(folder, '.' + RandomUuid() + ".tmp");
    PendingFiles drafts(LocalFileIO());
    drafts.WriteFile(draft, bytes);
    if (link(draft.c_str(), path.c_str()) != 0) {
      const int number = errno;
      if (number == EPERM || number == EOPNOTSUPP || number == ENOSYS) {
        throw Unsupported(
            "cannot publish {}: its file system has no hard links, so it cannot refuse to "
            "overwrite a file",
            path);
      }
      // NFS may make the link and then report a failure, if its reply was lost.
      struct stat status{};
      if (stat(draft.c_str(), &status) != 0 || status.st_nlink < 2) {
        if (number == EEXIST || number == ENOSPC || number == EDQUOT || number == EACCES) {
          ThrowSystemError("publish", path, number);
        }
        throw Error(ErrorCode::kCommitUnknown, "cannot tell whether {} was published: {}", path,
                    std::generic_category().message(number));
      }
    }
    try {
      SyncFolder(folder);
    } catch (const Error& error) {
      throw Error(ErrorCode::kCommitUnknown, "{} may not survive a crash: {}", path, error.what());
    }
  }

  void Delete(const std::string& location) override {
    const std::string path = LocalPath(location);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) ThrowSystemError("delete", path);
  }

  std::vector<std::string> List(const std::string& folder) override {
    const std::string path = LocalPath(folder);
    std::vector<std::string> names;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(path, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      std::error_code vanished;
      if (entry->is_regular_file(vanished)) names.push_back(entry->path().filename());
    }
    CheckListed(failure, path);
    std::ranges::sort(names);
    return names;
  }

  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    const std::string path = LocalPath(folder);
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path.c_str()), closedir);
    while (listing) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr) break;
      const std::string name = static_cast<const char*>(entry->d_name);
      struct stat status{};
      // A look-up within the open folder saves following the whole path for each file.
      const auto look = [&](int flags) {
        if (fstatat(dirfd(listing.get()), name.c_str(), &status, flags) == 0) return true;
        if (errno != ENOENT && errno != ELOOP) ThrowSystemError("list", JoinPath(path, name));
        return false;
      };
      if (name == "." || name == ".." || !look(AT_SYMLINK_NOFOLLOW)) continue;
      if (S_ISDIR(status.st_mode)) {
        Walk(JoinPath(folder, name), visit);
      } else if ((!S_ISLNK(status.st_mode) || look(0)) && S_ISREG(status.st_mode)) {
        visit({JoinPath(folder, name), status.st_size,
               status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000});
      }
    }
    CheckListed({errno, std::generic_category()}, path);
  }
};

}  // namespace

void SyncFolder(const std::string& path) {
  Descriptor(path, O_RDONLY | O_DIRECTORY, "open").Sync();
}

std::shared_ptr<FileIO> LocalFileIO() { return std::make_shared<Local>(); }

}  // namespace bergy
