#include "base/random.h"

#include <random>

#include "base/bytes.h"
#include "base/text.h"

namespace bergy {

std::string RandomBytes(size_t count) {
  thread_local std::random_device device("/dev/urandom");
  std::string bytes;
  while (bytes.size() < count) bytes += LittleEndianBytes(device());
  bytes.resize(count);
  return bytes;
}

int64_t RandomPositiveLong() {
  const auto value = static_cast<int64_t>(LoadLittleEndian<uint64_t>(RandomBytes(8)) >> 1);
  return value == 0 ? 1 : value;
}

std::string RandomUuid() {
  std::string bytes = RandomBytes(16);
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);  // version 4
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);  // the RFC's variant
  return FormatUuid(bytes);
}

std::string FormatUuid(std::string_view bytes) {
  std::string text = Lower(ToHex(bytes));
  for (const size_t place : {8, 13, 18, 23}) text.insert(std::min(place, text.size()), 1, '-');
  return text;
}

}  // namespace bergy
