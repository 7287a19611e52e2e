#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/io/file_io.h"

namespace bergy {

// Bytes that are kept on the disk of $TMPDIR for as long as this lives. All those of a process are
// blocks of one file with no name. So no other user can read them, they take one descriptor however
// many they are, and the system frees them however the process ends. Thread-safe.
class TemporaryFile final : public InputFile {
 public:
  // It touches no disk.
  static std::shared_ptr<TemporaryFile> Make();

  // Null unless one lives at that location.
  static std::shared_ptr<TemporaryFile> Find(const std::string& location);

  explicit TemporaryFile(std::string location) : location_(std::move(location)) {}  // for Make
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override;

  // By which FileIO::Open reads it in this process.
  const std::string& location() const { return location_; }

  int64_t size() const override;
  void ReadAt(int64_t offset, std::span<char> out) const override;

  // These throw kIo, with the folder's name, if it is full or cannot be used. A gap that WriteAt
  // leaves may hold anything.
  void WriteAt(int64_t offset, std::string_view bytes);
  void Append(std::string_view bytes) { WriteAt(size(), bytes); }

  void Shrink(int64_t size);

 private:
  // Where that byte is in the file with no name.
  int64_t PlaceOf(int64_t offset) const;

  const std::string location_;
  mutable std::mutex mutex_;
  std::vector<int64_t> blocks_;
  int64_t size_ = 0;
};

}  // namespace bergy
