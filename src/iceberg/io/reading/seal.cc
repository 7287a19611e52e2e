#include "iceberg/io/reading/seal.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "iceberg/codec/compression.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/reading/wire_cursor.h"
#include "iceberg/spec/file_formats.h"
#include "iceberg/spec/manifest.h"

namespace bergy {
namespace {

constexpr std::string_view kMarker =
    "\x89\xC5\x9E\x01\xD3\xA7"
    "Bergy seal";
constexpr int64_t kMarkerSize = std::ssize(kMarker);
constexpr int64_t kEntrySize = 8;
constexpr int64_t kTrailerSize = 8 + kMarkerSize;  // the entries' size, a checksum and the marker

Error DamagedTail() { return Corrupt("it is damaged: its footer fails its checksum"); }

// A marker with a few wrong bytes is still one, so that its damage is reported like any other.
bool IsLikeMarker(std::string_view bytes) {
  return std::inner_product(kMarker.begin(), kMarker.end(), bytes.begin(), 0, std::plus(),
                            std::not_equal_to()) <= kMarkerSize / 4;
}

uint64_t TailSize(const InputFile& file, std::string_view format) {
  const auto last = [&](int64_t most) {
    const int64_t count = std::min(most, file.size());
    return file.Read(file.size() - count, count);
  };
  if (format == kOrc) return OrcTailSize(last(256));
  if (format != kParquet || file.size() < 8) return 0;
  return uint64_t{8} + LoadLittleEndian<uint32_t>(last(8));
}

class SealedInput final : public InputFile {
 public:
  SealedInput(const InputFile& file, std::string_view entries, int64_t data_end)
      : file_(file), verified_(entries.size() / kEntrySize) {
    starts_.reserve(verified_.size() + 1);
    crcs_.reserve(verified_.size());
    for (; entries.size() >= kEntrySize; entries.remove_prefix(kEntrySize)) {
      starts_.push_back(starts_.back() + LoadLittleEndian<uint32_t>(entries));
      crcs_.push_back(LoadLittleEndian<uint32_t>(entries.substr(4)));
    }
    if (starts_.back() != data_end) throw Corrupt("it is damaged: it has lost or gained bytes");
  }

  int64_t size() const override { return file_.size(); }
  std::string Version() const override { return file_.Version(); }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    if (out.empty() || offset < 0 || offset >= starts_.back()) return file_.ReadAt(offset, out);
    const int64_t end = offset + std::ssize(out);
    size_t first = SpanAt(offset);
    size_t last = SpanAt(std::min(end, starts_.back()) - 1);
    const bool is_peek = out.size() <= kHeaderPeek && offset == starts_[first] && last > first;
    size_t stop = last + 1;
    if (starts_[stop] > end && (is_peek || verified_[last])) --stop;
    if (starts_[first] < offset && verified_[first]) ++first;
    if (first >= stop || (starts_[first] >= offset && starts_[stop] <= end)) {
      file_.ReadAt(offset, out);
      return Verify(first, stop, offset, {out.data(), out.size()});
    }
    const int64_t from = std::min(offset, starts_[first]);
    const std::string wider = file_.Read(from, std::max(end, starts_[stop]) - from);
    Verify(first, stop, from, wider);
    wider.copy(out.data(), out.size(), offset - from);
  }

 private:
  size_t SpanAt(int64_t offset) const {
    return std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
  }

  // `bytes` lie at `offset`, and hold the spans from `first` up to `stop`.
  void Verify(size_t first, size_t stop, int64_t offset, std::string_view bytes) const {
    for (size_t i = first; i < stop; ++i) {
      RequireChecksum(bytes.substr(starts_[i] - offset, starts_[i + 1] - starts_[i]), starts_[i],
                      crcs_[i]);
      verified_[i].store(true, std::memory_order_relaxed);
    }
  }

  const InputFile& file_;
  std::vector<int64_t> starts_{0};  // of each span, and then the end
  std::vector<uint32_t> crcs_;
  // So that a span that is read in parts is not read whole for each of them.
  mutable std::vector<std::atomic<bool>> verified_;
};

}  // namespace

std::string SealEntry(std::string_view span) { return SealEntry(span.size(), Crc32(span)); }

std::string SealEntry(size_t length, uint32_t crc) {
  if (length == 0) return "";
  return LittleEndianBytes(static_cast<uint32_t>(length)) + LittleEndianBytes(crc);
}

std::string MakeSeal(std::string_view entries, std::string_view tail) {
  std::string seal(kMarker);
  seal.append(entries).append(LittleEndianBytes(static_cast<uint32_t>(entries.size())));
  const uint32_t crc = Crc32(tail, Crc32(seal));
  return seal.append(LittleEndianBytes(crc)).append(kMarker);
}

uint64_t OrcTailSize(std::string_view end) {
  constexpr uint64_t kFooterLength = 1;
  constexpr uint64_t kMetadataLength = 5;
  const size_t postscript = end.empty() ? 0 : static_cast<uint8_t>(end.back());
  if (postscript >= end.size()) return 0;
  uint64_t size = postscript + 1;
  WireCursor in(end.substr(end.size() - size, postscript));
  while (in.remaining() > 0) {
    // Each of its fields is a number, or a length and then bytes.
    const uint64_t tag = in.Varint();
    const uint64_t value = in.Varint();
    if ((tag & 7) != 0) in.Skip(value);
    if (tag == kFooterLength << 3 || tag == kMetadataLength << 3) size += value;
  }
  return in.failed() ? 0 : size;
}

std::unique_ptr<InputFile> OpenSealed(const InputFile& file, std::string_view format) {
  const uint64_t tail_size = TailSize(file, format);
  const int64_t room = file.size() - kTrailerSize - kMarkerSize;
  if (tail_size == 0 || std::cmp_greater(tail_size, room)) return nullptr;
  const int64_t most_entries = room - static_cast<int64_t>(tail_size);
  const std::string trailer = file.Read(most_entries + kMarkerSize, kTrailerSize);
  if (!IsLikeMarker(std::string_view(trailer).substr(8))) return nullptr;

  const int64_t entries_size = LoadLittleEndian<uint32_t>(trailer);
  if (entries_size > most_entries) throw DamagedTail();
  const int64_t start = most_entries - entries_size;
  const std::string bytes = file.Read(start, file.size() - start);
  const std::string_view end = bytes;
  const std::string_view entries = end.substr(kMarkerSize, entries_size);
  if (!end.starts_with(MakeSeal(entries, end.substr(end.size() - tail_size)))) throw DamagedTail();
  return std::make_unique<SealedInput>(file, entries, start);
}

void VerifySealed(const InputFile& file, std::string_view format) {
  const std::unique_ptr<InputFile> sealed = OpenSealed(file, format);
  for (int64_t offset = 0; sealed && offset < file.size(); offset += kRequestSize) {
    sealed->Read(offset, std::min(kRequestSize, file.size() - offset));
  }
}

void RequireNoSeal(const InputFile& file, uint64_t data_end) {
  if (std::cmp_less_equal(data_end, file.size() - kMarkerSize) &&
      file.Read(static_cast<int64_t>(data_end), kMarkerSize) == kMarker) {
    throw DamagedTail();
  }
}

void RequireChecksum(std::string_view bytes, int64_t offset, uint32_t crc) {
  if (Crc32(bytes) == crc) return;
  throw Corrupt("it is damaged: bytes {} to {} fail their checksum", offset,
                offset + std::ssize(bytes) - 1);
}

}  // namespace bergy
