#include "io/file_io.h"

#include "io/location.h"
#include "io/pending_files.h"
#include "util/error.h"

namespace bergy {
namespace {

class Relocated final : public FileIO {
 public:
  Relocated(std::shared_ptr<FileIO> io, const std::string& recorded, std::string actual)
      : io_(std::move(io)),
        prefix_(JoinPath(NormalForm(recorded), "")),
        actual_(std::move(actual)) {}

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    return io_->Open(Map(location));
  }
  std::shared_ptr<InputFile> OpenWithHint(const std::string& location, int64_t size_hint) override {
    return io_->OpenWithHint(Map(location), size_hint);
  }
  Workers Fetchers(const std::string& location) override { return io_->Fetchers(Map(location)); }
  std::vector<std::string> List(const std::string& folder) override {
    return io_->List(Map(folder));
  }
  std::unique_ptr<OutputFile> Create(const std::string& location) override { Refuse(location); }
  void Publish(const std::string& location, std::string_view /*bytes*/) override {
    Refuse(location);
  }
  void Delete(const std::string& location) override { Refuse(location); }
  void Walk(const std::string& folder,
            const std::function<void(const StoredFile&)>& /*visit*/) override {
    Refuse(folder);
  }

 private:
  std::string Map(const std::string& location) const {
    const std::string normal = NormalForm(location);
    return normal.starts_with(prefix_) ? JoinPath(actual_, normal.substr(prefix_.size()))
                                       : location;
  }

  [[noreturn]] static void Refuse(const std::string& location) {
    throw Unsupported(
        "cannot change {}: a table that was copied, moved or opened by path is read-only",
        location);
  }

  std::shared_ptr<FileIO> io_;
  std::string prefix_;
  std::string actual_;
};

}  // namespace

std::string InputFile::Read(int64_t offset, int64_t length) const {
  if (offset < 0 || length < 0 || offset > size() || length > size() - offset) {
    throw Corrupt("it is cut short: it has {} bytes, but {} are needed at offset {}", size(),
                  length, offset);
  }
  std::string bytes(length, '\0');
  ReadAt(offset, bytes);
  return bytes;
}

std::shared_ptr<InputFile> FileIO::OpenWithHint(const std::string& location,
                                                int64_t /*size_hint*/) {
  return Open(location);
}

void FileIO::Publish(const std::string& location, std::string_view /*bytes*/) {
  throw Unsupported("cannot publish {}: its storage cannot refuse to overwrite a file", location);
}

Workers FileIO::Fetchers(const std::string& /*location*/) { return {}; }

void FileIO::Walk(const std::string& folder,
                  const std::function<void(const StoredFile&)>& /*visit*/) {
  throw Unsupported("cannot list all that is under {}", folder);
}

std::vector<std::string> FileIO::DeleteAll(std::span<const std::string> locations) {
  std::vector<std::string> left;
  for (const std::string& location : locations) {
    if (!TryDelete(*this, location)) left.push_back(location);
  }
  return left;
}

std::string FileIO::ReadFile(const std::string& location) {
  const std::shared_ptr<InputFile> file = Open(location);
  return file->Read(0, file->size());
}

std::string FileIO::ReadFile(const std::string& location, int64_t size_hint) {
  const std::shared_ptr<InputFile> file = OpenWithHint(location, size_hint);
  return file->Read(0, file->size());
}

std::shared_ptr<FileIO> RelocatedFileIO(std::shared_ptr<FileIO> io, const std::string& recorded,
                                        const std::string& actual) {
  return std::make_shared<Relocated>(std::move(io), recorded, actual);
}

}  // namespace bergy
