#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bergy {

class InputFile {
 public:
  virtual ~InputFile() = default;

  // The true size. Those that manifests record are often wrong.
  virtual int64_t size() const = 0;

  // Fills `out`, or throws kCorrupt if the file ends first. Many threads may call it at once.
  virtual void ReadAt(int64_t offset, std::span<char> out) const = 0;

  std::string Read(int64_t offset, int64_t length) const;
};

class OutputFile {
 public:
  // A file that was not closed may hold anything; its creator deletes it.
  virtual ~OutputFile() = default;

  virtual void Append(std::string_view bytes) = 0;

  // When this returns, the file survives a crash of the machine.
  virtual void Close() = 0;
};

// A file that a listing found.
struct StoredFile {
  std::string location;  // the folder's, as it was given, and then the path within it
  int64_t size = 0;
  int64_t modified_ms = 0;
};

// The one door to storage. Locations are as table metadata has them, and are never decoded.
// Implementations are thread-safe. Failures are kIo, or kNotFound for a missing file, and name the
// location.
class FileIO {
 public:
  virtual ~FileIO() = default;

  virtual std::shared_ptr<InputFile> Open(const std::string& location) = 0;

  // Makes missing folders. Never overwrites: throws kAlreadyExists instead.
  virtual std::unique_ptr<OutputFile> Create(const std::string& location) = 0;

  // A missing file is not an error.
  virtual void Delete(const std::string& location) = 0;

  // The names of the files directly in a folder; none if there is no such folder.
  virtual std::vector<std::string> List(const std::string& folder) = 0;

  // Visits the files in a folder and in all the folders within it, in any order. Links to folders
  // are not followed.
  virtual void Walk(const std::string& folder, const std::function<void(const StoredFile&)>& visit);

  // Deletes as many as it can, and returns the others.
  virtual std::vector<std::string> DeleteAll(std::span<const std::string> locations);

  std::string ReadFile(const std::string& location);
};

// The local file system: paths, and `file:` locations. Any other scheme is kUnsupported.
std::shared_ptr<FileIO> LocalFileIO();

// A read-only view for a table that was moved or copied: locations under `recorded` are read from
// the same place under `actual`.
std::shared_ptr<FileIO> RelocatedFileIO(std::shared_ptr<FileIO> io, const std::string& recorded,
                                        const std::string& actual);

}  // namespace bergy
