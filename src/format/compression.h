#pragma once

#include <cstdint>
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

// Throws kCorrupt for bytes that are not a whole stream, or that expand beyond 2 GB.
std::string Decompress(Codec codec, std::string_view bytes);

// `codec` is kDeflate or kGzip.
std::string Compress(Codec codec, std::string_view bytes);

uint32_t Crc32(std::string_view bytes);

}  // namespace bergy
