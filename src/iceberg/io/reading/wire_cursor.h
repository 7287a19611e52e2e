#pragma once

#include <cstdint>
#include <string_view>

namespace bergy {

// Takes the bytes and unsigned varints of which Thrift and Protocol Buffers are made. After a
// failure, such as the end of the bytes, it gives zeros.
class WireCursor {
 public:
  explicit WireCursor(std::string_view bytes) : rest_(bytes) {}

  bool failed() const { return failed_; }
  size_t remaining() const { return rest_.size(); }

  void Fail() {
    failed_ = true;
    rest_ = {};
  }

  void Skip(uint64_t count) { count > rest_.size() ? Fail() : rest_.remove_prefix(count); }

  uint8_t Byte() {
    const char byte = rest_.empty() ? '\0' : rest_[0];
    Skip(1);
    return byte;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Byte();
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace bergy
