#include "iceberg/codec/compression.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <memory>
#include <new>
#include <utility>

#include "base/error.h"

namespace bergy {
namespace {

constexpr int kDeflateLevel = 6;

enum class Outcome : uint8_t { kDone, kNeedsSpace, kBad };

Outcome Inflate(Codec codec, std::string_view in, std::string& out) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  const auto inflate =
      codec == Codec::kGzip ? libdeflate_gzip_decompress : libdeflate_deflate_decompress;
  size_t size = 0;
  const libdeflate_result result =
      inflate(inflater.get(), in.data(), in.size(), out.data(), out.size(), &size);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return Outcome::kNeedsSpace;
  if (result != LIBDEFLATE_SUCCESS) return Outcome::kBad;
  out.resize(size);
  return Outcome::kDone;
}

// Decompresses into the space that `out` has, and cuts it to the size of the result.
Outcome TryDecompress(Codec codec, std::string_view in, std::string& out) {
  size_t size = out.size();
  if (codec == Codec::kSnappy) {
    if (snappy_validate_compressed_buffer(in.data(), in.size()) != SNAPPY_OK) return Outcome::kBad;
    if (snappy_uncompress(in.data(), in.size(), out.data(), &size) != SNAPPY_OK) {
      return Outcome::kNeedsSpace;
    }
  } else if (codec == Codec::kZstd) {
    size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) {
      // A damaged frame that overruns its own stated size asks for space however much it gets.
      const bool had_room = ZSTD_findFrameCompressedSize(in.data(), in.size()) == in.size() &&
                            ZSTD_getFrameContentSize(in.data(), in.size()) <= out.size();
      return had_room ? Outcome::kBad : Outcome::kNeedsSpace;
    }
    if (ZSTD_isError(size) != 0) return Outcome::kBad;
  } else {
    return Inflate(codec, in, out);
  }
  out.resize(size);
  return Outcome::kDone;
}

std::string Deflate(Codec codec, std::string_view bytes, int level) {
  thread_local std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater(
      nullptr, libdeflate_free_compressor);
  thread_local int its_level = -1;
  if (std::exchange(its_level, level) != level) deflater.reset(libdeflate_alloc_compressor(level));
  const auto deflate =
      codec == Codec::kGzip ? libdeflate_gzip_compress : libdeflate_deflate_compress;
  std::string out(libdeflate_gzip_compress_bound(deflater.get(), bytes.size()), '\0');
  out.resize(deflate(deflater.get(), bytes.data(), bytes.size(), out.data(), out.size()));
  return out;
}

}  // namespace

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string Decompress(Codec codec, std::string_view bytes, size_t limit) {
  // To zstd, no bytes are a whole stream of no frames.
  if (bytes.empty()) throw Corrupt("its compressed data is missing");
  std::string out;
  for (size_t space = bytes.size() * 8 + 256;; space *= 4) {
    out.resize(std::min(space, limit));
    const Outcome outcome = TryDecompress(codec, bytes, out);
    if (outcome == Outcome::kDone) return out;
    if (outcome == Outcome::kBad) throw Corrupt("its compressed data is damaged or cut short");
    if (space >= limit) throw Corrupt("its compressed data expands beyond {} MB", limit >> 20);
  }
}

std::string Compress(Codec codec, std::string_view bytes, std::optional<int> level) {
  if (codec == Codec::kDeflate || codec == Codec::kGzip) {
    return Deflate(codec, bytes, level.value_or(kDeflateLevel));
  }
  size_t size = codec == Codec::kZstd ? ZSTD_compressBound(bytes.size())
                                      : snappy_max_compressed_length(bytes.size());
  std::string out(size, '\0');
  if (codec == Codec::kZstd) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!zstd) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel,
                           level.value_or(ZSTD_CLEVEL_DEFAULT));
    ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(zstd.get(), out.data(), size, bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // there is room, so nothing else can fail
  } else {
    snappy_compress(bytes.data(), bytes.size(), out.data(), &size);
  }
  out.resize(size);
  return out;
}

uint32_t Crc32(std::string_view bytes, uint32_t before) {
  // Given a null pointer, libdeflate forgets `before`.
  return bytes.empty() ? before : libdeflate_crc32(before, bytes.data(), bytes.size());
}

}  // namespace bergy
