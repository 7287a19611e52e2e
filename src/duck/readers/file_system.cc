#include "duck/readers/file_system.h"

#include "duck/duck.h"

namespace bergy {
namespace {

constexpr std::string_view kPrefix = "bergy-lent://";
constexpr const char* kFileOption = "bergy_file";

struct Handle final : duckdb::FileHandle {
  Handle(duckdb::FileSystem& system, const duckdb::OpenFileInfo& info, duckdb::FileOpenFlags mode)
      : FileHandle(system, info.path, mode),
        // NOLINTNEXTLINE(performance-no-int-to-ptr): DuckDB holds pointers as integers
        file(*reinterpret_cast<const InputFile*>(
            info.extended_info->options.at(kFileOption).GetPointer())) {}

  void Close() override {}

  const InputFile& file;
};

class LentFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "Bergy"; }
  bool CanHandleFile(const std::string& path) override { return path.starts_with(kPrefix); }
  bool IsManuallySet() override { return true; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(duckdb::FileHandle& /*handle*/) override { return true; }

  int64_t GetFileSize(duckdb::FileHandle& handle) override {
    return handle.Cast<Handle>().file.size();
  }

  // A table's files never change.
  duckdb::timestamp_t GetLastModifiedTime(duckdb::FileHandle& /*handle*/) override {
    return duckdb::timestamp_t::epoch();
  }

  using FileSystem::Read;
  void Read(duckdb::FileHandle& handle, void* buffer, int64_t size, idx_t offset) override {
    Guarded([&] {
      handle.Cast<Handle>().file.ReadAt(static_cast<int64_t>(offset),
                                        {static_cast<char*>(buffer), static_cast<size_t>(size)});
    });
  }

 protected:
  bool SupportsOpenFileExtended() const override { return true; }

  duckdb::unique_ptr<duckdb::FileHandle> OpenFileExtended(
      const duckdb::OpenFileInfo& info, duckdb::FileOpenFlags flags,
      duckdb::optional_ptr<duckdb::FileOpener> /*opener*/) override {
    if (!info.extended_info) throw duckdb::IOException("cannot open " + info.path);
    return duckdb::make_uniq<Handle>(*this, info, flags);
  }
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> MakeLentFileSystem() {
  return duckdb::make_uniq<LentFileSystem>();
}

duckdb::OpenFileInfo LendFile(const InputFile& file, const std::string& location) {
  duckdb::OpenFileInfo info(std::string(kPrefix) + location);
  info.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  info.extended_info->options[kFileOption] =
      duckdb::Value::POINTER(reinterpret_cast<uintptr_t>(&file));
  return info;
}

std::string WithLocations(std::string message) {
  for (size_t place = 0; (place = message.find(kPrefix, place)) != std::string::npos;) {
    message.erase(place, kPrefix.size());
  }
  return message;
}

}  // namespace bergy
