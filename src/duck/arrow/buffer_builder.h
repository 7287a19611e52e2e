#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace bergy {

// What the buffers of one batch have in common.
struct Room {
  // Such memory is worth keeping for a while, for the next batches and the next result.
  bool is_for_large_result = false;
  // How many times its present size the batch is expected to reach. A buffer that is too small
  // grows to that at once, so that its bytes need not move again.
  double growth = 1;
  size_t most_spare = 0;  // in any one buffer
  size_t bytes = 0;       // in all of them
};

// Fills one Arrow buffer after another.
class BufferBuilder {
 public:
  explicit BufferBuilder(Room& room) : room_(room) {}

  // So many bytes past the end may be written to as well.
  static constexpr size_t kSlack = 16;

  // Adds values that are yet to be set, and returns the first.
  template <typename T>
  T* Extend(size_t count) {
    const size_t before = size_;
    return reinterpret_cast<T*>(GrowTo(before + count * sizeof(T)) + before);
  }

  // Returns the first byte of all.
  uint8_t* GrowTo(size_t size);

  size_t size() const { return size_; }

  std::shared_ptr<arrow::Buffer> Finish();

 private:
  Room& room_;
  std::shared_ptr<arrow::ResizableBuffer> buffer_;  // whose size is the capacity
  size_t size_ = 0;
};

}  // namespace bergy
