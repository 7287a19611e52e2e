#include "iceberg/io/file_io.h"

#include "base/error.h"

namespace bergy {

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
    try {
      Delete(location);
    } catch (const std::exception&) {
      left.push_back(location);
    }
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

}  // namespace bergy
