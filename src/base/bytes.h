#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace bergy {

static_assert(std::endian::native == std::endian::little);

using Int128 = __int128;
using UInt128 = unsigned __int128;

// The caller checks that `bytes` holds at least sizeof(T).
template <typename T>
T LoadLittleEndian(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <typename T>
std::string LittleEndianBytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The last `size` bytes, at most 16, of `value` in big-endian two's complement.
inline std::string BigEndianBytes(Int128 value, size_t size) {
  std::string bytes(size, '\0');
  for (size_t i = size; i-- > 0; value >>= 8) bytes[i] = static_cast<char>(value);
  return bytes;
}

// Extends the sign.
inline Int128 LoadBigEndian(std::string_view bytes) {
  UInt128 value = !bytes.empty() && static_cast<int8_t>(bytes[0]) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) value = (value << 8) | static_cast<uint8_t>(byte);
  return static_cast<Int128>(value);
}

}  // namespace bergy
