#include "duck/scan/scan_memory.h"

#include <algorithm>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/parallel/pipeline.hpp>
#include <duckdb/storage/buffer/buffer_pool.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <mutex>

namespace bergy {
namespace {

// What a full vector takes, without long strings, and with one item for each list.
int64_t VectorBytes(const LogicalType& type) {
  const duckdb::PhysicalType physical = type.InternalType();
  auto bytes = static_cast<int64_t>(duckdb::GetTypeIdSize(physical) * STANDARD_VECTOR_SIZE);
  if (physical == duckdb::PhysicalType::LIST)
    bytes += VectorBytes(duckdb::ListType::GetChildType(type));
  if (physical != duckdb::PhysicalType::STRUCT) return bytes;
  for (const auto& [name, member] : duckdb::StructType::GetChildTypes(type))
    bytes += VectorBytes(member);
  return bytes;
}

class Discount {
 public:
  Discount(duckdb::ClientContext& context, int64_t bytes)
      : pool_(duckdb::BufferManager::GetBufferManager(context).GetBufferPool()), bytes_(bytes) {
    pool_.UpdateUsedMemory(duckdb::MemoryTag::ALLOCATOR, -bytes_);
  }
  Discount(const Discount&) = delete;
  Discount& operator=(const Discount&) = delete;
  ~Discount() { pool_.UpdateUsedMemory(duckdb::MemoryTag::ALLOCATOR, bytes_); }

 private:
  duckdb::BufferPool& pool_;
  int64_t bytes_;
};

// After a query's last row, DuckDB makes one more set of vectors that it never fills.
class LastDiscount final : public duckdb::ClientContextState {
 public:
  void Keep(std::shared_ptr<void> discount) {
    const std::scoped_lock lock(mutex_);
    kept_ = std::move(discount);
  }

  using ClientContextState::QueryEnd;
  void QueryEnd() override { Keep(nullptr); }

 private:
  std::mutex mutex_;
  std::shared_ptr<void> kept_;
};

}  // namespace

ScanLimits::ScanLimits(duckdb::ClientContext& context, const std::vector<Field>& fields) {
  constexpr idx_t kReaderBytes = 8 << 10;
  constexpr idx_t kCellBytes = 256;  // a value's share, in whatever form its consumers give it
  const idx_t memory = duckdb::BufferManager::GetBufferManager(context).GetMaxMemory();
  idx_t bytes = 1;
  for (const Field& field : fields) bytes += kReaderBytes + VectorBytes(ToDuck(field.type));
  threads = std::max<idx_t>(memory / bytes, 1);
  rows = std::clamp<idx_t>(memory / (kCellBytes * fields.size() + 1), 32, STANDARD_VECTOR_SIZE);
}

// The heap would give freed pages to vectors that never use them, and new ones to those that do.
void ScanLimits::AfterPart() const {
  if (threads == 1) duckdb::Allocator::FlushAll();
}

UnfilledVectors::UnfilledVectors(duckdb::ExecutionContext& context,
                                 const std::vector<Field>& fields,
                                 const duckdb::vector<idx_t>& outputs) {
  constexpr int64_t kLargeBytes = 2 << 20;
  int64_t bytes = 0;
  for (const idx_t output : outputs) bytes += VectorBytes(ToDuck(fields[output].type));
  if (bytes < kLargeBytes) return;
  discount_ = std::make_shared<Discount>(context.client, bytes);
  const auto sink = context.pipeline ? context.pipeline->GetSink() : nullptr;
  gives_result_ = sink && sink->type == duckdb::PhysicalOperatorType::RESULT_COLLECTOR;
}

void UnfilledVectors::Free(duckdb::ClientContext& context, duckdb::DataChunk& output) {
  if (!discount_) return;
  const duckdb::vector<LogicalType> types = output.GetTypes();
  output.Destroy();
  output.Initialize(context, types, 1);
  if (gives_result_)
    context.registered_state->GetOrCreate<LastDiscount>("bergy discount")->Keep(discount_);
  discount_.reset();
}

}  // namespace bergy
