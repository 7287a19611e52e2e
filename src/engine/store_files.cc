#include "engine/store_files.h"

#include <algorithm>
#include <duckdb/function/scalar/string_common.hpp>

#include "engine/duck.h"
#include "io/location.h"
#include "util/text.h"

namespace bergy {
namespace {

using Parts = std::span<const std::string>;

// A part of the pattern that is ** stands for any number of folders.
bool Matches(Parts path, Parts pattern) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**") {
    return pattern.size() == 1 || Matches(path, pattern.subspan(1)) ||
           Matches(path.subspan(1), pattern);
  }
  return duckdb::Glob(path[0].data(), path[0].size(), pattern[0].data(), pattern[0].size()) &&
         Matches(path.subspan(1), pattern.subspan(1));
}

struct Handle final : duckdb::FileHandle {
  Handle(duckdb::FileSystem& system, const std::string& location, duckdb::FileOpenFlags mode,
         std::shared_ptr<InputFile> opened)
      : FileHandle(system, location, mode), file(std::move(opened)) {}

  void Close() override {}

  std::shared_ptr<InputFile> file;
  int64_t position = 0;
};

class StoreFileSystem final : public duckdb::FileSystem {
 public:
  explicit StoreFileSystem(std::shared_ptr<FileIO> io) : io_(std::move(io)) {}

  std::string GetName() const override { return "Object stores"; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(duckdb::FileHandle& /*handle*/) override { return false; }

  bool CanHandleFile(const std::string& path) override {
    const std::string scheme = Scheme(path);
    return !scheme.empty() && scheme != "file" && path.starts_with(scheme + "://");
  }

  duckdb::unique_ptr<duckdb::FileHandle> OpenFile(
      const std::string& path, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return Guarded([&] {
      if (flags.OpenForWriting()) throw Unsupported("a query cannot write {}", path);
      return duckdb::make_uniq<Handle>(*this, path, flags, io_->Open(path));
    });
  }

  duckdb::vector<duckdb::OpenFileInfo> Glob(const std::string& path,
                                            duckdb::FileOpener* /*opener*/) override {
    const size_t wildcard = path.find_first_of("*?[");
    if (wildcard == std::string::npos) {
      if (!FileExists(path, nullptr)) return {};
      return {path};
    }
    const std::vector<std::string> pattern = Split(path, '/');
    std::vector<std::string> found;
    Guarded([&] {
      io_->Walk(path.substr(0, path.rfind('/', wildcard)), [&](const StoredFile& file) {
        if (Matches(Split(file.location, '/'), pattern)) found.push_back(file.location);
      });
    });
    std::ranges::sort(found);
    return {found.begin(), found.end()};
  }

  bool FileExists(const std::string& path,
                  duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return Guarded([&] {
      try {
        return io_->Open(path) != nullptr;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kNotFound) throw;
        return false;
      }
    });
  }

  bool DirectoryExists(const std::string& /*path*/,
                       duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    return false;
  }

  int64_t GetFileSize(duckdb::FileHandle& handle) override {
    return handle.Cast<Handle>().file->size();
  }

  duckdb::timestamp_t GetLastModifiedTime(duckdb::FileHandle& /*handle*/) override {
    return duckdb::timestamp_t::epoch();
  }

  void Read(duckdb::FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    Guarded([&] {
      handle.Cast<Handle>().file->ReadAt(static_cast<int64_t>(offset),
                                         {static_cast<char*>(buffer), static_cast<size_t>(size)});
    });
  }

  int64_t Read(duckdb::FileHandle& handle, void* buffer, int64_t size) override {
    int64_t& position = handle.Cast<Handle>().position;
    size = std::min(size, GetFileSize(handle) - position);
    if (size <= 0) return 0;
    Read(handle, buffer, size, position);
    position += size;
    return size;
  }

  void Seek(duckdb::FileHandle& handle, idx_t position) override {
    handle.Cast<Handle>().position = static_cast<int64_t>(position);
  }

  idx_t SeekPosition(duckdb::FileHandle& handle) override { return handle.Cast<Handle>().position; }

 private:
  std::shared_ptr<FileIO> io_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> MakeStoreFileSystem(std::shared_ptr<FileIO> io) {
  return duckdb::make_uniq<StoreFileSystem>(std::move(io));
}

}  // namespace bergy
