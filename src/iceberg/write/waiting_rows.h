#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "iceberg/io/temporary_file.h"
#include "iceberg/write/row_keys.h"
#include "iceberg/write/splice.h"

namespace bergy {

// Rows of many partitions that wait, in memory or in a temporary file, until each partition can be
// written by itself. They keep their order.
class WaitingRows {
 public:
  using Take = std::function<void(std::shared_ptr<arrow::RecordBatch>)>;

  // They leave in batches of about `batch_bytes`.
  explicit WaitingRows(int64_t batch_bytes) : batch_bytes_(batch_bytes) {}

  void Add(Partitioner::Dealt dealt);

  // Of memory.
  int64_t bytes() const { return bytes_; }

  struct Amount {
    Partition partition;
    int64_t rows = 0;  // in memory
    int64_t bytes = 0;
    bool has_spilled = false;
  };

  // In order.
  std::vector<Amount> Partitions() const;

  // Gives up the rows of one partition, which may have none.
  void Remove(const Partition& partition, const Take& take);

  // Frees the memory.
  void Spill(const Workers& workers);

 private:
  struct Held {
    std::vector<std::pair<int64_t, int64_t>> spilled;  // each batch's offset and size
    std::vector<RowSpan> spans;                        // of `batches_`
    int64_t rows = 0;
    int64_t bytes = 0;
  };

  struct Batch {
    std::shared_ptr<arrow::RecordBatch> rows;
    int64_t row_size = 0;  // on average
    int64_t bytes = 0;     // with its spans
    size_t users = 0;
  };

  // Gives functions that each make a batch, on any thread.
  using MakeBatch = std::function<std::shared_ptr<arrow::RecordBatch>()>;
  void TakeFromMemory(Held& held, const std::function<void(MakeBatch)>& take);

  int64_t batch_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Batch> batches_;
  std::map<Partition, Held> partitions_;
  int64_t bytes_ = 0;
  std::shared_ptr<TemporaryFile> file_;
};

}  // namespace bergy
