#include "iceberg/io/storage.h"

#include <algorithm>
#include <chrono>
#include <limits>

#include "base/calendar.h"
#include "base/error.h"
#include "iceberg/io/interruption.h"
#include "iceberg/io/location.h"
#include "iceberg/io/stores/fetchers.h"
#include "iceberg/io/stores/object_files.h"
#include "iceberg/io/temporary_file.h"

namespace bergy {
namespace {

// Sends each location to the local file system or to its object store.
class Storage final : public FileIO {
 public:
  Storage(std::shared_ptr<Credentials> credentials, std::function<void()> check_cancelled)
      : credentials_(std::move(credentials)), check_cancelled_(std::move(check_cancelled)) {}

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    return OpenWithHint(location, 0);
  }

  std::shared_ptr<InputFile> OpenWithHint(const std::string& location, int64_t size_hint) override {
    std::optional<Object> object = Find(location);
    return object ? OpenObject(*std::move(object), size_hint) : local_->Open(location);
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    std::optional<Object> object = Find(location);
    return object ? CreateObject(*std::move(object)) : local_->Create(location);
  }

  void Publish(const std::string& location, std::string_view bytes) override {
    if (Find(location)) {
      throw Unsupported(
          "cannot publish {}: writes to an object store are not conditional, so one writer could "
          "overwrite another's file",
          location);
    }
    local_->Publish(location, bytes);
  }

  void Delete(const std::string& location) override {
    if (const std::optional<Object> object = Find(location)) {
      DeleteObject(*object);
    } else {
      local_->Delete(location);
    }
  }

  std::vector<std::string> DeleteAll(std::span<const std::string> locations) override {
    if (locations.empty()) return {};
    std::vector<char> deleted(locations.size());
    std::atomic<bool> given_up = false;
    ParallelFor(Fetchers(locations[0]), locations.size(), [&](size_t i) {
      try {
        if (given_up) return;
        Delete(locations[i]);
        deleted[i] = 1;
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kCancelled) given_up = true;
      }
    });
    std::vector<std::string> left;
    for (size_t i = 0; i < locations.size(); ++i) {
      if (deleted[i] == 0) left.push_back(locations[i]);
    }
    return left;
  }

  std::vector<std::string> List(const std::string& folder) override {
    const std::optional<Object> object = Find(JoinPath(folder, ""));
    if (!object) return local_->List(folder);
    std::vector<std::string> names;
    for (const StoredFile& file : Listing(*object, false)) names.push_back(FileName(file.location));
    std::ranges::sort(names);
    return names;
  }

  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    if (const std::optional<Object> object = Find(JoinPath(folder, ""))) {
      std::ranges::for_each(Listing(*object, true), visit);
    } else {
      local_->Walk(folder, visit);
    }
  }

  Workers Fetchers(const std::string& location) override {
    const std::string scheme = Scheme(location);
    return scheme.empty() || scheme == "file" ? Workers{} : FetcherThreads();
  }

  Workers Closers(const std::string& /*location*/) override { return FetcherThreads(); }

 private:
  std::optional<Object> Find(const std::string& location) const {
    if (TemporaryFile::Find(location)) return std::nullopt;
    std::optional<ObjectName> name = ParseObjectName(location);
    if (!name) return std::nullopt;
    return Object{location, *std::move(name), credentials_, check_cancelled_};
  }

  // A file of unknown age must not pass for an old one.
  static int64_t ModifiedMillis(const arrow::fs::FileInfo& info) {
    if (info.mtime() == arrow::fs::kNoTime) return std::numeric_limits<int64_t>::max();
    return std::chrono::floor<std::chrono::milliseconds>(info.mtime().time_since_epoch()).count();
  }

  static std::vector<StoredFile> Listing(const Object& folder, bool recursive) {
    arrow::fs::FileSelector selector;
    selector.base_dir = folder.name.path();
    selector.allow_not_found = true;
    selector.recursive = recursive;
    arrow::fs::FileInfoVector found;
    folder.Request("list", [&](const std::shared_ptr<const Store>& store) {
      found = Await(folder.check_cancelled,
                    [store, selector] { return Take(store->files()->GetFileInfo(selector)); });
    });
    const std::string prefix = selector.base_dir + '/';
    std::vector<StoredFile> files;
    for (const arrow::fs::FileInfo& info : found) {
      if (!info.IsFile() || !info.path().starts_with(prefix)) continue;
      files.push_back(
          {folder.location + info.path().substr(prefix.size()), info.size(), ModifiedMillis(info)});
    }
    return files;
  }

  const std::shared_ptr<FileIO> local_ = LocalFileIO();
  const std::shared_ptr<Credentials> credentials_;
  const std::function<void()> check_cancelled_;
};

}  // namespace

std::shared_ptr<FileIO> OpenStorage(Properties properties, std::vector<StorageCredential> vended,
                                    std::function<std::vector<StorageCredential>()> renew,
                                    std::function<void()> check_cancelled) {
  return std::make_shared<Storage>(
      std::make_shared<Credentials>(std::move(properties), std::move(vended), std::move(renew),
                                    NowMillis),
      std::move(check_cancelled));
}

}  // namespace bergy
