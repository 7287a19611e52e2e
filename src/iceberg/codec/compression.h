#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bergy {

enum class Codec : uint8_t {
  kDeflate,  // raw, with no header or checksum
  kGzip,
  kSnappy,
  kZstd,
};

bool IsGzip(std::string_view bytes);

// Throws kCorrupt for bytes that are not a whole stream, or that expand beyond `limit`.
std::string Decompress(Codec codec, std::string_view bytes, size_t limit = size_t{2} << 30);

// At the codec's usual level, unless one that it has is given. Gzip and zstd get their checksums.
std::string Compress(Codec codec, std::string_view bytes, std::optional<int> level = std::nullopt);

// `before` is the result for the bytes that precede these, if any.
uint32_t Crc32(std::string_view bytes, uint32_t before = 0);

}  // namespace bergy
