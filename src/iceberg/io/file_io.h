#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/workers.h"

namespace bergy {

class InputFile {
 public:
  virtual ~InputFile() = default;

  // The true size. Those that manifests record are often wrong.
  virtual int64_t size() const = 0;

  // Fills `out`, or throws kCorrupt if the file ends first. Many threads may call it at once.
  virtual void ReadAt(int64_t offset, std::span<char> out) const = 0;

  // What tells this file from any other that had its location, or will. It may take a request.
  // Empty if nothing does.
  virtual std::string Version() const { return {}; }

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

  // The same, but it may save a request if `size_hint` is the file's size. A wrong hint only costs
  // time.
  virtual std::shared_ptr<InputFile> OpenWithHint(const std::string& location, int64_t size_hint);

  // Makes missing folders. Never overwrites: throws kAlreadyExists instead. Of two that race for
  // one name on an object store both may succeed, so a name that others may want needs Publish.
  virtual std::unique_ptr<OutputFile> Create(const std::string& location) = 0;

  // Makes a file that appears whole or not at all, and of several that race for its name exactly
  // one succeeds; the others get kAlreadyExists. Throws kUnsupported, with the reason, if the store
  // cannot promise that, and kCommitUnknown if the file may be there. After any other error this
  // call has not made it.
  virtual void Publish(const std::string& location, std::string_view bytes);

  // A missing file is not an error.
  virtual void Delete(const std::string& location) = 0;

  // The names of the files directly in a folder; none if there is no such folder.
  virtual std::vector<std::string> List(const std::string& folder) = 0;

  // Visits the files in a folder and in all the folders within it, in any order. Links to folders
  // are not followed.
  virtual void Walk(const std::string& folder, const std::function<void(const StoredFile&)>& visit);

  // Deletes as many as it can, and returns the others.
  virtual std::vector<std::string> DeleteAll(std::span<const std::string> locations);

  // Threads on which to wait for the store that holds `location`, so that requests overlap. None
  // if it answers at once, as a local disk does.
  virtual Workers Fetchers(const std::string& location);

  // Threads on which to wait for new files there to be durable.
  virtual Workers Closers(const std::string& location) { return Fetchers(location); }

  std::string ReadFile(const std::string& location);
  std::string ReadFile(const std::string& location, int64_t size_hint);
};

// The local file system: paths, and `file:` locations. Any other scheme is kUnsupported.
std::shared_ptr<FileIO> LocalFileIO();

// A new name is durable only once the local folder that holds it is synced.
void SyncFolder(const std::string& path);

// A read-only view for a table that was moved or copied: locations under `recorded` are read from
// the same place under `actual`.
std::shared_ptr<FileIO> RelocatedFileIO(std::shared_ptr<FileIO> io, const std::string& recorded,
                                        const std::string& actual);

}  // namespace bergy
