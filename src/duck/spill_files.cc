#include "duck/spill_files.h"

#include <map>
#include <mutex>

#include "duck/duck.h"
#include "iceberg/io/temporary_file.h"

namespace bergy {
namespace {

using Opener = duckdb::optional_ptr<duckdb::FileOpener>;

struct Handle final : duckdb::FileHandle {
  Handle(duckdb::FileSystem& system, const std::string& name, duckdb::FileOpenFlags mode,
         std::shared_ptr<TemporaryFile> opened)
      : FileHandle(system, name, mode), file(std::move(opened)) {}

  void Close() override {}

  std::shared_ptr<TemporaryFile> file;
};

TemporaryFile& FileOf(duckdb::FileHandle& handle) { return *handle.Cast<Handle>().file; }

class SpillFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "Spill"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(kSpillFolder); }
  bool IsManuallySet() override { return true; }
  bool OnDiskFile(duckdb::FileHandle& /*handle*/) override { return true; }
  bool DirectoryExists(const std::string& /*path*/, Opener /*opener*/) override { return true; }

  // DuckDB lists the folder only to clean up, and these files go with the file system.
  using FileSystem::ListFiles;
  bool ListFiles(const std::string& /*folder*/,
                 const std::function<void(const std::string&, bool)>& /*visit*/,
                 duckdb::FileOpener* /*opener*/) override {
    return true;
  }

  using FileSystem::OpenFile;
  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(const std::string& path,
                                                  duckdb::FileOpenFlags flags,
                                                  Opener /*opener*/) override {
    const std::scoped_lock lock(mutex_);
    if (!files_.contains(path)) {
      if (!flags.OpenForWriting()) throw duckdb::IOException("cannot open " + path);
      files_[path] = TemporaryFile::Make();
    }
    return duckdb::make_uniq<Handle>(*this, path, flags, files_[path]);
  }

  duckdb::optional<duckdb::FileMetadata> GetStatsIfExists(const duckdb::OpenFileInfo& file,
                                                          Opener /*opener*/) override {
    const std::scoped_lock lock(mutex_);
    if (!files_.contains(file.path)) return {};
    duckdb::FileMetadata metadata;
    metadata.file_size = files_[file.path]->size();
    return metadata;
  }

  bool TryRemoveFile(const std::string& path, Opener /*opener*/) override {
    const std::scoped_lock lock(mutex_);
    return files_.erase(path) > 0;
  }

  void RemoveFile(const std::string& path, Opener opener) override { TryRemoveFile(path, opener); }

  int64_t GetFileSize(duckdb::FileHandle& handle) override { return FileOf(handle).size(); }

  void Truncate(duckdb::FileHandle& handle, int64_t size) override { FileOf(handle).Shrink(size); }

  using FileSystem::Read;
  void Read(duckdb::FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    Guarded([&] {
      FileOf(handle).ReadAt(static_cast<int64_t>(offset),
                            {static_cast<char*>(buffer), static_cast<size_t>(size)});
    });
  }

  using FileSystem::Write;
  void Write(duckdb::FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    Guarded([&] {
      FileOf(handle).WriteAt(static_cast<int64_t>(offset),
                             {static_cast<char*>(buffer), static_cast<size_t>(size)});
    });
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<TemporaryFile>> files_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> MakeSpillFileSystem() {
  return duckdb::make_uniq<SpillFileSystem>();
}

}  // namespace bergy
