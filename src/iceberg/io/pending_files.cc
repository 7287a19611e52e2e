#include "iceberg/io/pending_files.h"

#include <exception>

namespace bergy {

std::unique_ptr<OutputFile> PendingFiles::Create(const std::string& location) {
  // Creation comes first: if the name is taken, the file is someone else's.
  std::unique_ptr<OutputFile> file = io_->Create(location);
  Adopt(location);
  return file;
}

void PendingFiles::WriteFile(const std::string& location, std::string_view bytes) {
  const std::unique_ptr<OutputFile> file = Create(location);
  file->Append(bytes);
  file->Close();
}

void PendingFiles::Adopt(PendingFiles& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  locations_.merge(other.locations_);
}

void PendingFiles::Adopt(const std::string& location) {
  const std::scoped_lock lock(mutex_);
  locations_.insert(location);
}

void PendingFiles::Keep() {
  const std::scoped_lock lock(mutex_);
  locations_.clear();
}

void PendingFiles::Discard() noexcept {
  const std::scoped_lock lock(mutex_);
  if (locations_.empty()) return;
  try {
    io_->DeleteAll(std::vector(locations_.begin(), locations_.end()));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they are left as orphans
  }
  locations_.clear();
}

bool TryDelete(FileIO& io, const std::string& location) noexcept {
  try {
    io.Delete(location);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace bergy
