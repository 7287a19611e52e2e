#include "duck/arrow/buffer_builder.h"

#include <arrow/buffer.h>
#include <arrow/memory_pool.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include "base/fork.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using Buffer = std::shared_ptr<arrow::ResizableBuffer>;

constexpr size_t kLargeBuffer = 16 << 10;
constexpr std::chrono::seconds kKeepFreed{2};

// To fault fresh memory in takes several times as long as to fill it. Arrow's own allocator uses
// huge pages, and uses again what was freed. It would keep that for as long as it lies idle.
class HostMemory {
 public:
  Buffer Allocate(int64_t size) {
    Buffer buffer = CheckArrow(arrow::AllocateResizableBuffer(size, pool_.get()));
    arrow::ResizableBuffer* const pointer = buffer.get();
    return {pointer, [owner = std::move(buffer)](arrow::ResizableBuffer* /*buffer*/) mutable {
              owner.reset();
              OfThisProcess<HostMemory>().ReleaseLater();
            }};
  }

 private:
  // Gives memory back to the system once nothing has been freed for a while.
  void ReleaseLater() {
    if (frees_++ > 0) return;
    try {
      std::thread([this] {
        uint64_t seen = frees_;
        do {
          std::this_thread::sleep_for(kKeepFreed);
        } while (!frees_.compare_exchange_strong(seen, 0));
        // The allocator ignores a thread that has never used it.
        if (arrow::AllocateBuffer(1, pool_.get()).ok()) pool_->ReleaseUnused();
      }).detach();
    } catch (const std::system_error&) {
      frees_ = 0;
    }
  }

  std::unique_ptr<arrow::MemoryPool> pool_ = arrow::MemoryPool::CreateDefault();
  std::atomic<uint64_t> frees_ = 0;  // since it last released memory
};

Buffer Allocate(const Room& room, size_t size) {
  const auto bytes = static_cast<int64_t>(size);
  if (room.is_for_large_result && size >= kLargeBuffer)
    return OfThisProcess<HostMemory>().Allocate(bytes);
  return CheckArrow(arrow::AllocateResizableBuffer(bytes, WriterPool()));
}

}  // namespace

uint8_t* BufferBuilder::GrowTo(size_t size) {
  if (!buffer_ || std::cmp_less(buffer_->size(), size + kSlack)) {
    const auto spare = static_cast<size_t>(static_cast<double>(size) * (room_.growth - 1));
    Buffer larger = Allocate(room_, size + std::min(spare, room_.most_spare) + kSlack);
    if (buffer_) std::copy_n(buffer_->data(), size_, larger->mutable_data());
    buffer_ = std::move(larger);
  }
  room_.bytes += size - std::exchange(size_, size);
  return buffer_->mutable_data();
}

std::shared_ptr<arrow::Buffer> BufferBuilder::Finish() {
  const uint8_t* bytes = GrowTo(size_);
  const size_t size = std::exchange(size_, 0);
  // One that is mostly empty stays for the next batch.
  if (std::cmp_less(2 * (size + kSlack), buffer_->size())) {
    Buffer fitted = Allocate(room_, size);
    std::copy_n(bytes, size, fitted->mutable_data());
    return fitted;
  }
  CheckArrow(buffer_->Resize(static_cast<int64_t>(size), /*shrink_to_fit=*/false));
  return std::exchange(buffer_, nullptr);
}

}  // namespace bergy
