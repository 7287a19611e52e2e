#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/io/file_io.h"
#include "iceberg/io/reading/planned_input.h"

// The checksums of Parquet's pages.
namespace bergy {

struct PageHeader {
  int64_t size = 0;  // of the header itself
  int64_t body_size = 0;
  std::optional<uint32_t> crc;  // of the body
};

// Nothing unless `bytes` start with a whole header.
std::optional<PageHeader> ParsePageHeader(std::string_view bytes);

// A Parquet file for a decoder that verifies nothing. A read throws kCorrupt if it fails the file's
// seal, or in a file with no seal, the checksums that its pages have. See kHeaderPeek.
class CheckedParquet final : public InputFile {
 public:
  // Verifies the footer, if there is a seal.
  explicit CheckedParquet(std::shared_ptr<InputFile> file);

  // Names column chunks that will be decoded. Until the first call nothing more is verified, since
  // a decoder that looks for the footer reads what it will not use. No read may run meanwhile.
  void AddChunks(const std::vector<ByteRange>& chunks);

  int64_t size() const override { return file_->size(); }
  std::string Version() const override { return file_->Version(); }
  void ReadAt(int64_t offset, std::span<char> out) const override;

 private:
  struct Body {
    ByteRange range;
    uint32_t crc = 0;
    bool is_verified = false;
  };

  // Its pages are found as they are read, each from the header of the one before.
  struct Chunk {
    int64_t next_page = 0;
    int64_t end = 0;
    std::vector<Body> bodies;  // those so far that have checksums
    std::mutex mutex;
  };

  // These take what a read at `offset` gave.
  void FindPages(Chunk& chunk, int64_t offset, std::string_view bytes) const;
  void VerifyPages(Chunk& chunk, int64_t offset, std::string_view bytes) const;

  std::optional<PageHeader> ReadHeader(int64_t offset, int64_t end) const;

  const std::shared_ptr<InputFile> file_;
  const std::unique_ptr<InputFile> sealed_;
  const InputFile* source_ = file_.get();
  mutable std::map<int64_t, Chunk> chunks_;  // by offset; none if there is a seal
};

}  // namespace bergy
