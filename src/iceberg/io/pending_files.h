#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "iceberg/io/file_io.h"

namespace bergy {

// Owns the files that were made for a commit, and deletes those that are not kept when it goes.
// So work that fails, for whatever reason, leaves nothing behind. Thread-safe.
class PendingFiles {
 public:
  explicit PendingFiles(std::shared_ptr<FileIO> io) : io_(std::move(io)) {}
  PendingFiles(const PendingFiles&) = delete;
  PendingFiles& operator=(const PendingFiles&) = delete;
  ~PendingFiles() { Discard(); }

  FileIO& io() const { return *io_; }

  std::unique_ptr<OutputFile> Create(const std::string& location);
  void WriteFile(const std::string& location, std::string_view bytes);

  // Takes over the files of `other`, which are in the same storage.
  void Adopt(PendingFiles& other);

  // Takes over a file that was made elsewhere.
  void Adopt(const std::string& location);

  // Gives up the files made so far. Call it as soon as a catalog may refer to them.
  void Keep();

  // Deletes the files made so far. One that cannot be deleted is left as an orphan.
  void Discard() noexcept;

 private:
  std::shared_ptr<FileIO> io_;
  std::mutex mutex_;
  std::set<std::string> locations_;
};

// Deletes a file that nothing refers to. Returns whether it could.
bool TryDelete(FileIO& io, const std::string& location) noexcept;

}  // namespace bergy
