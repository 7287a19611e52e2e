#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "iceberg/io/file_io.h"

namespace bergy {

struct ByteRange {
  int64_t offset = 0;
  int64_t length = 0;

  int64_t end() const { return offset + length; }
  bool operator==(const ByteRange&) const = default;
};

// The requests that cover `ranges`, in order: near ones are joined, and long ones are split.
std::vector<ByteRange> PlanRequests(std::vector<ByteRange> ranges);

// Turns a decoder's many small reads of a distant file into a few large ones that run at once. The
// file has parts, such as the wanted columns of a row group. The first few megabytes of them are
// fetched at once. After those, the first read in a part fetches all of it, so a part that the
// decoder skips costs nothing. If the part before was read too, a few that follow are fetched as
// well.
class PlannedInput final : public InputFile {
 public:
  PlannedInput(std::shared_ptr<InputFile> file, Workers fetchers);
  ~PlannedInput() override;

  // Adds the next part, before any is read. A range that is not within the file is left out.
  void AddPart(std::vector<ByteRange> ranges);

  // Frees a part that will not be read again.
  void Release(size_t part);

  int64_t size() const override { return file_->size(); }
  std::string Version() const override { return file_->Version(); }
  void ReadAt(int64_t offset, std::span<char> out) const override;

 private:
  struct Fetch;
  struct Part {
    std::vector<ByteRange> requests;
    std::vector<std::shared_ptr<Fetch>> fetches;  // for each request, once it is started
    bool was_read = false;
    bool is_released = false;
  };

  std::shared_ptr<Fetch> NewFetch(ByteRange range, const Workers& workers) const;
  void Start(Part& part) const;
  void NoteRead(size_t part) const;
  std::shared_ptr<Fetch> FetchFor(ByteRange wanted) const;

  const std::shared_ptr<InputFile> file_;
  const Workers fetchers_;
  std::map<int64_t, std::pair<size_t, size_t>> places_;  // each request's part and index, by offset
  int64_t planned_bytes_ = 0;

  mutable std::mutex mutex_;
  mutable std::vector<Part> parts_;
  mutable std::shared_ptr<Fetch> unplanned_;  // the latest
};

}  // namespace bergy
