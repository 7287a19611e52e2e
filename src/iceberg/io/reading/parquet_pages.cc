#include "iceberg/io/reading/parquet_pages.h"

#include <algorithm>

#include "iceberg/io/reading/seal.h"
#include "iceberg/io/reading/wire_cursor.h"
#include "iceberg/spec/manifest.h"

namespace bergy {
namespace {

// The types of Thrift's compact protocol.
enum Wire : uint8_t {
  kTrue = 1,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kStruct = 12,
};

int32_t ReadI32(WireCursor& in) {
  const auto zigzag = static_cast<uint32_t>(in.Varint());
  return static_cast<int32_t>((zigzag >> 1) ^ -(zigzag & 1));
}

// Calls `read` with the id and type of each field of a struct, to consume its value.
void ForEachField(WireCursor& in, const auto& read) {
  int64_t id = 0;
  while (const uint8_t head = in.Byte()) {
    id = head >> 4 != 0 ? id + (head >> 4) : ReadI32(in);
    // A boolean field's type is its value.
    if ((head & 15) != kTrue && (head & 15) != kFalse) read(id, head & 15);
  }
}

void SkipValue(WireCursor& in, int type, int depth) {
  constexpr int kDeepest = 16;
  if (depth > kDeepest) return in.Fail();
  switch (type) {
    case kTrue:
    case kFalse:
    case kByte:
      return in.Skip(1);
    case kI16:
    case kI32:
    case kI64:
      in.Varint();
      return;
    case kDouble:
      return in.Skip(8);
    case kBinary:
      return in.Skip(in.Varint());
    case kList:
    case kSet: {
      const uint8_t head = in.Byte();
      uint64_t count = head >> 4 == 15 ? in.Varint() : head >> 4;
      for (; count > 0 && !in.failed(); --count) SkipValue(in, head & 15, depth + 1);
      return;
    }
    case kStruct:
      return ForEachField(in, [&](int64_t, int inner) { SkipValue(in, inner, depth + 1); });
    default:
      in.Fail();
  }
}

}  // namespace

std::optional<PageHeader> ParsePageHeader(std::string_view bytes) {
  constexpr int64_t kCompressedSize = 3;
  constexpr int64_t kCrc = 4;
  PageHeader header{.body_size = -1};
  WireCursor in(bytes);
  ForEachField(in, [&](int64_t id, int type) {
    if (type == kI32 && id == kCompressedSize) {
      header.body_size = ReadI32(in);
    } else if (type == kI32 && id == kCrc) {
      header.crc = ReadI32(in);
    } else {
      SkipValue(in, type, 0);
    }
  });
  if (in.failed() || header.body_size < 0) return std::nullopt;
  header.size = static_cast<int64_t>(bytes.size() - in.remaining());
  return header;
}

CheckedParquet::CheckedParquet(std::shared_ptr<InputFile> file)
    : file_(std::move(file)), sealed_(OpenSealed(*file_, kParquet)) {}

void CheckedParquet::AddChunks(const std::vector<ByteRange>& chunks) {
  if (sealed_) {
    source_ = sealed_.get();
    return;
  }
  for (const ByteRange& range : chunks) {
    if (range.offset < 0 || range.offset >= size() || range.length <= 0) continue;
    Chunk& chunk = chunks_[range.offset];
    chunk.next_page = range.offset;
    chunk.end = range.offset + std::min(range.length, size() - range.offset);
  }
}

void CheckedParquet::ReadAt(int64_t offset, std::span<char> out) const {
  source_->ReadAt(offset, out);
  const std::string_view bytes(out.data(), out.size());
  auto each = chunks_.upper_bound(offset);
  if (each != chunks_.begin()) --each;
  for (; each != chunks_.end() && each->first < offset + std::ssize(out); ++each) {
    Chunk& chunk = each->second;
    if (chunk.end <= offset) continue;
    const std::scoped_lock lock(chunk.mutex);
    FindPages(chunk, offset, bytes);
    VerifyPages(chunk, offset, bytes);
  }
}

std::optional<PageHeader> CheckedParquet::ReadHeader(int64_t offset, int64_t end) const {
  for (int64_t length = 4096;; length *= 16) {
    const auto header = ParsePageHeader(file_->Read(offset, std::min(length, end - offset)));
    if (header || length >= end - offset) return header;
  }
}

void CheckedParquet::FindPages(Chunk& chunk, int64_t offset, std::string_view bytes) const {
  while (chunk.next_page < std::min(chunk.end, offset + std::ssize(bytes))) {
    const int64_t start = chunk.next_page;
    auto header = start < offset ? std::nullopt : ParsePageHeader(bytes.substr(start - offset));
    if (!header && start > offset && bytes.size() <= kHeaderPeek) return;
    if (!header) header = ReadHeader(start, chunk.end);
    // Some writers record a chunk's size wrongly, so whether this is damage is the decoder's to
    // say.
    if (!header) {
      chunk.next_page = chunk.end;
      return;
    }
    const ByteRange body{start + header->size, header->body_size};
    if (header->crc && body.length > 0) chunk.bodies.push_back({body, *header->crc});
    chunk.next_page = body.end();
  }
}

void CheckedParquet::VerifyPages(Chunk& chunk, int64_t offset, std::string_view bytes) const {
  const int64_t end = offset + std::ssize(bytes);
  auto body = std::ranges::upper_bound(chunk.bodies, offset, {},
                                       [](const Body& each) { return each.range.end(); });
  for (; body != chunk.bodies.end() && body->range.offset < end; ++body) {
    const auto [start, length] = body->range;
    if (start >= offset && start + length <= end) {
      RequireChecksum(bytes.substr(start - offset, length), start, body->crc);
    } else if (body->is_verified || (start > offset && bytes.size() <= kHeaderPeek)) {
      continue;
    } else {
      RequireChecksum(file_->Read(start, length), start, body->crc);
    }
    body->is_verified = true;
  }
}

}  // namespace bergy
